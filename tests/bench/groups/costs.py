"""Whether a day's report and the budget cost the same, however much came before."""

import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

from workload import payloads, tool_calls
from workload.commands import Command, require
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import SLOW_COMMAND_RUNS, Case, event
from ..feed import feed
from ..setting import MB, Setting
from ..targets import Row, adds_ms, times

TITLE = "The report and the budget"
SESSIONS_TODAY = 5
TURNS = 3
BUDGET = 'version = 1\npreset = ["default", "budget"]\nguest.budget.config.session_usd = {}\n'
# More events than the budget takes to catch up with the longest transcript.
CATCH_UP_EVENTS = 10


def rows(setting: Setting) -> list[Row]:
    warm = setting.project("warm")
    few, many = (
        _report(setting.project(f"sessions-{count}", cache=warm.cache), count)
        for count in (100, max(200, setting.scaled(10_000)))
    )
    without = _call("Bash PreToolUse, with no budget", warm, MB, has_budget=False)
    short, long = (
        _call(
            f"The same with a budget, on a transcript of {size / MB:g} MB",
            setting.project(f"budget-{size}", cache=warm.cache),
            size,
            has_budget=True,
        )
        for size in (setting.scaled(MB), setting.scaled(100 * MB))
    )
    return [
        Row(few),
        Row(many, times(few, at_most=1.2, called="the row above")),
        Row(without),
        Row(short, adds_ms(without, "the row above")),
        Row(long, times(short, at_most=1.2, called="the row above")),
    ]


def _report(project: Project, stored: int) -> Case:
    (project.root / "README.md").write_text("Start\n")
    project.commit(".")
    for number in range(stored):
        past = Transcript(project, Random(number))
        past.append(past.turn(calls=0))
    project.hookhost("archive", "import")
    shutil.rmtree(project.transcripts)
    for number in range(SESSIONS_TODAY):
        _work(
            Transcript(project, Random(-1 - number), start=datetime.now(UTC) - timedelta(hours=1))
        )

    def check(output: bytes) -> None:
        blocks = json.loads(output)["sessions"]
        is_whole = all(block["cost_usd"] and len(block["files"]) == TURNS for block in blocks)
        require(len(blocks) == SESSIONS_TODAY and is_whole, "it did not show today's sessions")

    command: Command = [project.binary, "report", "--format", "json"]
    name = f"`report` on {SESSIONS_TODAY} sessions, with {stored:,} more stored"
    return Case(name, project, command, check, runs=SLOW_COMMAND_RUNS)


def _work(session: Transcript) -> None:
    """Plays a session in which each turn writes a file."""
    project = session.project

    def send(name: str, **fields: object) -> None:
        ids = {"session_id": session.id, "transcript_path": str(session.path)}
        payload = {"hook_event_name": name, "cwd": str(project.root), **ids, **fields}
        project.hookhost("run", stdin=json.dumps(payload).encode())

    for turn in range(TURNS):
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": str(turn)}
        send("UserPromptSubmit", prompt="Go on.")
        send("PreToolUse", **call)
        (project.root / f"{session.id}-{turn}.txt").write_text("line\n" * 50)
        send("PostToolUse", **call)
        session.append(session.turn(calls=4))
        send("Stop")
    send("SessionEnd")


def _call(name: str, project: Project, size: int, has_budget: bool) -> Case:
    """Each timed call follows one more reply."""
    session = Transcript(project, Random("history"))
    session.grow(size)
    session.rng = Random("new calls")
    payload, policy = payloads.before_bash(session, "ls"), project.home / ".claude/hookhost.toml"
    if has_budget:
        policy.write_text(BUDGET.format(0.01))
        answers = [project.hookhost("run", stdin=payload) for _ in range(CATCH_UP_EVENTS)]
        require(answers[-1] == answers[-2] and b"budget" in answers[-1], "it has not counted all")
        policy.write_text(BUDGET.format(1e9))
    reply = feed(project, lambda: session.call(tool_calls.bash("ls", "a")), ">>", session.path)
    return replace(event(name, project, payload, checks.is_silent), prepare=reply)
