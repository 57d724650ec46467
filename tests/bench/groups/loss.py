"""What asking git costs, in a large repository with some unsaved work."""

import json
from random import Random

from workload import payloads
from workload.commands import program, require
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import SLOW_COMMAND_RUNS, Case, Check, input_file
from ..setting import Setting
from ..targets import Row, times

TITLE = "Loss and snapshots"
FILES = 50_000
FILES_PER_FOLDER = 100
UNSAVED_FILES = 20


def rows(setting: Setting) -> list[Row]:
    project = setting.project("large")
    count = setting.scaled(FILES)
    _fill(project, count)
    session = Transcript(project, Random(1))
    session.grow(10_000)

    def case(name: str, payload: bytes, check: Check) -> Case:
        stdin = input_file(project, payload)
        return Case(name, project, [project.binary, "run"], check, stdin, runs=SLOW_COMMAND_RUNS)

    def lists_changes(output: bytes) -> None:
        require(b"modified:" in output, "git status lists no change")

    def saved_all(output: bytes) -> None:
        checks.is_silent(output)
        listed = json.loads(project.hookhost("undo", "list", "-n", "999", "--format", "json"))
        prompt = next(snapshot for snapshot in listed if snapshot["occasion"] == "prompt")
        require(len(prompt["files"]) == UNSAVED_FILES, "the prompt's snapshot lacks files")

    def announces(output: bytes) -> None:
        require(b"hookhost undo" in output, f"expected a snapshot, got {output[:500]!r}")

    status = Case(
        f"`git status`, {count:,} files",
        project,
        [program("git"), "status"],
        lists_changes,
        runs=SLOW_COMMAND_RUNS,
    )
    prompt = payloads.event(session, "UserPromptSubmit", prompt="Go on.")
    clean, changed = (payloads.before_bash(session, f"git checkout -- src/{n}") for n in (20, 0))
    guarded = checks.ran(project, "PreToolUse", "command-guard", "undo")
    harmless = payloads.before_bash(session, "git status && cargo test > test-output.txt")
    within = {limit: times(status, at_most=limit, called="`git status`") for limit in (1, 2)}
    return [
        Row(status),
        Row(case(f"A prompt, with {UNSAVED_FILES} unsaved files", prompt, saved_all), within[2]),
        Row(case("`git checkout -- FOLDER`, which is clean", clean, guarded), within[1]),
        Row(case("The same with a changed file, which is saved", changed, announces), within[1]),
        Row(
            case("A call that destroys nothing", harmless, guarded),
            times(status, called="`git status`"),
        ),
    ]


def _fill(project: Project, count: int) -> None:
    for number in range(count):
        path = project.root / "src" / str(number // FILES_PER_FOLDER) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n")
    project.commit(".")
    for folder in range(UNSAVED_FILES // 2):
        (project.root / f"src/{folder}/{folder * FILES_PER_FOLDER}.txt").write_text("changed\n")
        (project.root / f"src/{folder}/new.txt").write_text(f"new in {folder}\n")
