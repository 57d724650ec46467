"""Whether a Stop costs only what it adds, and how fast the archive is searched."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

from workload import payloads
from workload.commands import Command, program, require
from workload.project import Project, transcripts_name
from workload.transcript import Transcript

from .. import checks
from ..case import BULK_COMMAND_RUNS, Case, cat, event
from ..feed import feed
from ..setting import MB, Setting
from ..targets import Row, times

TITLE = "Archive"
SMALL_TRANSCRIPT_BYTES = 50_000
# Every run adds a turn, so more runs would leave the small transcript small no longer.
STOP_RUNS = 100
SEARCHED_SESSIONS = 200
PROJECTS = 200
NEEDLE = "reconciliation deadlock"


def rows(setting: Setting) -> list[Row]:
    size, count = setting.scaled(100 * MB), setting.scaled(10_000)
    crowded = setting.project("crowded")
    for number in range(count):
        other = Transcript(crowded, Random(f"other {number}"))
        other.append(other.turn(calls=1))

    small = _stop("Stop, one new turn", setting.project("small"), SMALL_TRANSCRIPT_BYTES)
    large = _stop(f"The same on a {size // MB} MB transcript", setting.project("large"), size)
    among = _stop(f"The same among {count:,} archives", crowded, SMALL_TRANSCRIPT_BYTES)
    busy = _among_projects(setting.project("busy"), PROJECTS)
    of_many = _stop(f"The same with {PROJECTS} projects stored", busy, SMALL_TRANSCRIPT_BYTES)
    floor = cat(small.project, small.stdin.read_bytes())
    grep, search, search_all = _searches(setting.project("search"), setting.scaled(1_000 * MB))
    like_small = times(small, at_most=1.5, called="that Stop")
    return [
        Row(floor),
        Row(small, times(floor)),
        Row(large, like_small),
        Row(among, like_small),
        Row(of_many, times(small, at_most=1.1, called="that Stop")),
        Row(grep),
        Row(search, times(grep, at_most=3, called="`grep -r`")),
        Row(search_all, times(grep, at_most=3, called="`grep -r`")),
    ]


def _among_projects(project: Project, count: int) -> Project:
    """Gives the project's user others, each with one archived session."""
    for number in range(count - 1):
        root = project.scratch / f"other-{number}"
        (root / ".git").mkdir(parents=True)
        record = {"type": "user", "cwd": str(root), "message": {"content": "Hello"}}
        transcript = project.transcripts.with_name(transcripts_name(root)) / f"s{number}.jsonl"
        transcript.parent.mkdir()
        transcript.write_text(json.dumps(record) + "\n")
    project.hookhost("archive", "import", "--all")
    stored = json.loads(project.hookhost("archive", "list", "--all", "--format", "json", "-n", "0"))
    others = {row["project"] for row in stored} - {str(project.root)}
    require(len(others) == count - 1, "not every project was stored")
    return project


def _stop(name: str, project: Project, size: int) -> Case:
    session = Transcript(project, Random("history"))
    session.grow(size)
    _import_all(project)
    # Each of the cases adds the same turns.
    session.rng = Random("new turns")

    def check(output: bytes) -> None:
        checks.is_silent(output)
        archived = [_line_count(path) for path in project.archives(session.id)]
        written = _line_count(session.path)
        require(archived == [written], f"{written} lines were written, and {archived} archived")

    add_turn = feed(project, lambda: session.turn(calls=2), ">>", session.path)
    case = event(name, project, payloads.stop(session), check)
    return replace(case, prepare=add_turn, runs=STOP_RUNS)


def _searches(project: Project, size: int) -> tuple[Case, Case, Case]:
    wanted = []
    for number in range(SEARCHED_SESSIONS):
        session = Transcript(project, Random(number))
        session.grow(size // SEARCHED_SESSIONS)
        if number % 40 == 0:
            session.append(session.turn(calls=0, words=f"Why is there a {NEEDLE} at night?"))
            wanted.append(session.id)
    _import_all(project)
    _among_projects(project, PROJECTS)

    def check(output: bytes) -> None:
        missed = [session_id for session_id in wanted if session_id.encode() not in output]
        require(not missed, f"it did not find the sessions {missed}")

    stored = sum(path.stat().st_size for path in project.archives())
    over = f"over {stored // MB:,} MB"
    grep: Command = [program("grep"), "-r", NEEDLE, project.logs / "main-session"]
    search: Command = [project.binary, "archive", "search", NEEDLE]
    return (
        Case(f"`grep -r` {over}", project, grep, check, runs=BULK_COMMAND_RUNS),
        Case(f"`archive search` {over}", project, search, check, runs=BULK_COMMAND_RUNS),
        Case(
            f"The same with `--all`, in {PROJECTS} projects",
            project,
            [*search, "--all"],
            check,
            runs=BULK_COMMAND_RUNS,
        ),
    )


def _import_all(project: Project) -> None:
    """By command, since an event archives only as much as fits in its timeout."""
    project.hookhost("archive", "import", project.transcripts)
    written, archived = len(list(project.transcripts.glob("*.jsonl"))), len(project.archives())
    require(archived == written, f"`archive import` made {archived} archives of {written}")


def _line_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)
