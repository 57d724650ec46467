"""What a call costs beside an earlier release, in a repository of ordinary size."""

import json
from dataclasses import replace
from random import Random

from workload import payloads
from workload.commands import program, require
from workload.transcript import Transcript

from .. import checks
from ..case import BULK_COMMAND_RUNS, Case, event
from ..setting import Setting
from ..targets import Row, adds_to, times, under
from .loss import fill
from .timeline import whole_call

TITLE = "Beside an earlier release"
FILES = 2_000
READING_COMMAND = "git status --short && grep -rn TODO src | head -n 20"
OUTPUT = {"stdout": "Formatted 3 files.\n" * 20, "stderr": "", "interrupted": False}


def rows(setting: Setting) -> list[Row]:
    first_events = [Row(case, under(seconds=2)) for case in _first_events(setting)]
    if setting.earlier_release is None:
        setting.notes.append("`--against` adds the rows that need an earlier release.")
        return first_events
    read, both = _calls(setting, "this")
    old_read, old_both = _calls(replace(setting, binary=setting.earlier_release), "earlier")

    def lists_changes(output: bytes) -> None:
        require(b"modified:" in output, "git status lists no change")

    status = Case("`git status`", read.project, [program("git"), "status"], lists_changes)
    return [
        Row(old_read),
        Row(read, times(old_read, at_most=0.75, called="the row above"), most_mb=13),
        Row(status),
        Row(old_both),
        Row(both, adds_to(old_both, unit=status, at_most=2.5)),
        *first_events,
    ]


def _calls(setting: Setting, name: str) -> tuple[Case, Case]:
    """A call that only reads, and both ends of one that writes."""
    project = setting.project(name)
    (project.root / ".env").write_text(f"SESSION_SECRET={Random(1).randbytes(16).hex()}\n")
    (project.root / ".gitignore").write_text(".env\n")
    fill(project, FILES)
    session = Transcript(project, Random(1))
    project.hookhost("run", stdin=payloads.event(session, "SessionStart", source="startup"))
    project.hookhost("run", stdin=payloads.event(session, "UserPromptSubmit", prompt="Go on."))
    # Releases before 2.0 keep their state in the checkout.
    project.state = next(project.root.glob(".claude-state"), project.state)
    release = project.hookhost("--version").decode().strip()

    reading = payloads.before_bash(session, READING_COMMAND)
    guarded = checks.ran(project, "PreToolUse", "command-guard", "path-guard")
    before = payloads.before_bash(session, "./scripts/format")
    after = json.dumps({**json.loads(payloads.after_tool(before)), "tool_response": OUTPUT})
    title = f"{release}: both ends of a call that writes"
    both = whole_call(title, project, before, "src/1/101.txt", after.encode())
    if name == "earlier":
        # Release 1.1 keeps no record of what a call has changed.
        both = replace(both, check=checks.is_silent)
    return event(f"{release}: a Bash line that only reads", project, reading, guarded), both


def _first_events(setting: Setting) -> list[Case]:
    project = setting.project("cold")
    session = Transcript(project, Random(2))
    session.grow(10_000)
    start = payloads.event(session, "SessionStart", source="resume")
    denied = payloads.before_bash(session, payloads.DESTRUCTIVE_COMMAND)
    archived = checks.ran(project, "SessionStart", "archiver")
    cases = [
        event("Empty cache: SessionStart", project, start, archived),
        event("Empty cache: a denied call", project, denied, checks.denies),
    ]
    return [
        replace(case, prepare=lambda _: ["rm", "-rf", project.cache], runs=BULK_COMMAND_RUNS)
        for case in cases
    ]
