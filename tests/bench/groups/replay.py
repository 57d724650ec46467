"""How fast past calls are judged, and whether memory grows with the archive."""

import json
from random import Random

from workload import tool_calls
from workload.commands import CHECKOUT, Command, require
from workload.project import Project
from workload.transcript import Transcript

from ..case import BULK_COMMAND_RUNS, Case
from ..setting import Setting
from ..targets import Row, rate

TITLE = "Replay"
CALLS_PER_SESSION = 200
FILES = 2_000
# The share of calls that come from a list of lines which delete, overwrite or rewrite history.
RISKY_SHARE = 0.05
RISKY_LINES = CHECKOUT / "tests/cases/loss/everyday.txt"
NEW_RULE = """version = 1
[[hook]]
on = "PreToolUse"
guest = "rules"
[[guest.rules.config.rule]]
id = "no-tail"
program = "tail"
deny = "Read all of it."
"""


def rows(setting: Setting) -> list[Row]:
    few, many = setting.scaled(4_000), setting.scaled(20_000)
    small = _with_past(setting.project("small"), few)
    large = _with_past(setting.project("large", cache=small.cache), many)
    tried = large.scratch / "new.toml"
    tried.write_text(NEW_RULE)
    return [
        _row(f"`replay`, {few:,} calls", small, few, []),
        _row(f"`replay`, {many:,} calls", large, many, []),
        _row("The same with `--policy`, which judges twice", large, many, ["--policy", tried]),
    ]


def _with_past(project: Project, calls: int) -> Project:
    for number in range(FILES):
        file = project.root / f"src/{number % 100}/{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("x = 1\n")
    project.commit(".")
    (project.root / "notes.md").write_text("unsaved\n")
    lines = [line for line in RISKY_LINES.read_text().splitlines() if line[:1] not in ("", "#")]
    for number in range(calls // CALLS_PER_SESSION):
        rng = Random(number)
        session = Transcript(project, rng)
        for _ in range(CALLS_PER_SESSION):
            is_risky = rng.random() < RISKY_SHARE
            usual = tool_calls.any_call(rng, project.root)
            session.append(
                session.call(tool_calls.bash(rng.choice(lines), "") if is_risky else usual)
            )
    project.hookhost("archive", "import", project.transcripts)
    return project


def _row(name: str, project: Project, calls: int, options: Command) -> Row:
    def check(output: bytes) -> None:
        report = json.loads(output)
        require(report["calls"] == calls and report["stopped"] > 0, "it did not judge each call")

    command = [project.binary, "replay", "--format", "json", *options]
    case = Case(name, project, command, check, runs=BULK_COMMAND_RUNS)
    return Row(case, rate(calls, "calls", at_least=2_000))
