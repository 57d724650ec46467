"""Whether counting a skill stays cheap as its history grows."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

from workload import payloads, text
from workload.commands import require
from workload.project import Project
from workload.transcript import (
    Transcript,
    json_line,
    new_tool_use_id,
    new_uuid,
    timestamp,
)

from .. import checks
from ..case import Case, cat, event
from ..feed import feed
from ..setting import Setting
from ..targets import Row, times

TITLE = "Skills"
SKILLS = ["review", *(f"{verb}-code" for verb in text.VERBS)]
INVOCATIONS_PER_SESSION = 20


def rows(setting: Setting) -> list[Row]:
    count = setting.scaled(100_000)
    busy = setting.project("busy")
    store_history(busy, count)
    fresh = _skill_event("A skill event", setting.project("fresh"), 0)
    seasoned = _skill_event(f"The same with {count:,} invocations stored", busy, count)
    floor = cat(fresh.project, fresh.stdin.read_bytes())
    return [Row(floor), *(Row(case, times(floor)) for case in (fresh, seasoned))]


def _skill_event(name: str, project: Project, stored: int) -> Case:
    session = Transcript(project, Random("session"))

    def next_payload() -> bytes:
        nonlocal stored
        stored += 1
        return payloads.called_skill(session, "review", "the open pull request")

    def check(output: bytes) -> None:
        checks.is_silent(output)
        journal = project.skill_journal
        found = journal.read_bytes().count(b"\n") if journal.exists() else 0
        require(found == stored, f"the journal has {found} invocations of {stored}")

    case = event(name, project, payloads.called_skill(session, "review", ""), check)
    # The tracker drops a repeated `tool_use_id`, so each run needs its own payload.
    return replace(case, prepare=feed(project, next_payload, ">", case.stdin))


def store_history(project: Project, count: int) -> None:
    """Spread over the past year."""
    rng, now, year = Random("history"), datetime.now(UTC), timedelta(days=365)
    sessions = [new_uuid(rng) for _ in range(count // INVOCATIONS_PER_SESSION + 1)]
    lines = (
        json_line(
            {
                "timestamp": timestamp(now - year * (1 - number / count)),
                "skill": rng.choice(SKILLS),
                "session_id": sessions[number // INVOCATIONS_PER_SESSION],
                "source": "model",
                "context": rng.choice(["", f"the {rng.choice(text.NOUNS)} module"]),
                "success": rng.random() < 0.97,
                "duration_ms": rng.randrange(5, 80),
                "tool_use_id": new_tool_use_id(rng),
            }
        )
        for number in range(count)
    )
    for folder in (project.state, project.logs):
        folder.mkdir(mode=0o700, exist_ok=True)
    project.skill_journal.touch(mode=0o600)
    project.skill_journal.write_bytes(b"".join(lines))
    project.hookhost("skills")
    usage = project.logs / "skill-usage.json"
    total = json.loads(usage.read_bytes())["total_invocations"] if usage.exists() else 0
    require(total == count, f"`hookhost skills` counted {total} invocations of {count}")
