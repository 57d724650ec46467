"""What a long timeline and a large database cost."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random

from workload import payloads
from workload.commands import require
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import SLOW_COMMAND_RUNS, Case, input_file
from ..setting import MB, Setting
from ..targets import Row, times

TITLE = "A long timeline"
CHECKPOINTS = 10_000
DATABASE_BYTES = 100 * MB
ROW_BYTES = 1_000
TURNS = 100
BOTH_ENDS = '"$0" run <"$1" && echo $$ >>"$3" && "$0" run <"$2"'


def whole_call(
    name: str, project: Project, before: bytes, changed: str, after: bytes | None = None
) -> Case:
    """A call's two events, with a change to one file between them."""

    def is_recorded(output: bytes) -> None:
        checks.is_silent(output)
        newest = json.loads(project.hookhost("undo", "list", "-n", "1", "--format", "json"))[0]
        require(newest["files"] == [str(project.root / changed)], f"the timeline has {newest}")

    events = [
        input_file(project, payload) for payload in (before, after or payloads.after_tool(before))
    ]
    command: list[str | Path] = ["sh", "-c", BOTH_ENDS, project.binary, *events, changed]
    return Case(name, project, command, is_recorded, runs=SLOW_COMMAND_RUNS)


def rows(setting: Setting) -> list[Row]:
    short, long = (_with_checkpoints(setting, count) for count in (10, setting.scaled(CHECKPOINTS)))
    setting.notes.append(_database_growth(setting))
    return [Row(short), Row(long, times(short, at_most=1.1, called="the first"))]


def _with_checkpoints(setting: Setting, count: int) -> Case:
    project = setting.project(f"checkpoints-{count}", preset="guards")
    project.commit(".")
    session = Transcript(project, Random(1))
    for number in range(count // 2):
        if number % 20 == 0:
            project.hookhost("run", stdin=payloads.event(session, "UserPromptSubmit", prompt="Go."))
        _call(project, session, partial((project.root / "log.txt").write_text, f"{number}\n"))
    script = payloads.before_bash(session, "./scripts/format")
    return whole_call(f"Both ends of a call, after {count:,} checkpoints", project, script, "a.txt")


def _database_growth(setting: Setting) -> str:
    project, rng = setting.project("database", preset="guards"), Random(1)
    session, path = Transcript(project, rng), project.root / "app.db"
    count, turns = setting.scaled(DATABASE_BYTES) // ROW_BYTES, setting.scaled(TURNS)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("create table t(x)")
        database.execute("begin")
        database.executemany(
            "insert into t values (?)", ([rng.randbytes(ROW_BYTES)] for _ in range(count))
        )
        database.execute("commit")

        def change_a_row() -> None:
            row = [rng.randbytes(ROW_BYTES), rng.randint(1, count)]
            database.execute("update t set x = ? where rowid = ?", row)

        first = path.read_bytes()
        for _ in range(turns):
            project.hookhost("run", stdin=payloads.event(session, "UserPromptSubmit", prompt="Go."))
            _call(project, session, change_a_row)
            project.hookhost("run", stdin=payloads.stop(session))
    stored = sum(file.stat().st_blocks * 512 for file in project.snapshots.rglob("*"))
    oldest = json.loads(project.hookhost("undo", "list", "-n", str(turns), "--format", "json"))[-1]
    project.hookhost("undo", "--to", oldest["id"], "--yes")
    require(path.read_bytes() == first, "the first turn's database did not come back")
    return (
        f"{turns} turns that each change one row of a {len(first) / MB:.0f} MB database"
        f" store {stored / MB:.0f} MB."
    )


def _call(project: Project, session: Transcript, effect: Callable[[], object]) -> None:
    before = payloads.before_bash(session, "./scripts/task")
    project.hookhost("run", stdin=before)
    effect()
    project.hookhost("run", stdin=payloads.after_tool(before))
