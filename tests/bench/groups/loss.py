"""What asking git and taking checkpoints cost, in a large repository with some unsaved work."""

from random import Random

from workload import payloads
from workload.commands import program, require
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import SLOW_COMMAND_RUNS, Case, Check, input_file
from ..setting import Setting
from ..targets import Row, times
from .timeline import whole_call

TITLE = "Loss and checkpoints"
FILES = 50_000
FILES_PER_FOLDER = 100
UNSAVED_FILES = 20


def rows(setting: Setting) -> list[Row]:
    project = setting.project("large")
    count = setting.scaled(FILES)
    fill(project, count)
    session = Transcript(project, Random(1))
    session.grow(10_000)

    def case(name: str, payload: bytes, check: Check) -> Case:
        stdin = input_file(project, payload)
        return Case(name, project, [project.binary, "run"], check, stdin, runs=SLOW_COMMAND_RUNS)

    def lists_changes(output: bytes) -> None:
        require(b"modified:" in output, "git status lists no change")

    status = Case(
        f"`git status`, {count:,} files",
        project,
        [program("git"), "status"],
        lists_changes,
        runs=SLOW_COMMAND_RUNS,
    )
    prompt = payloads.event(session, "UserPromptSubmit", prompt="Go on.")
    project.hookhost("run", stdin=prompt)
    clean, changed = (payloads.before_bash(session, f"git checkout -- src/{n}") for n in (20, 0))
    guarded = checks.ran(project, "PreToolUse", "command-guard", "undo")
    prompted = checks.ran(project, "UserPromptSubmit", "undo")
    reading = payloads.before_bash(session, "git status && grep -rn TODO src | head")
    script = payloads.before_bash(session, "./scripts/format")
    edit = payloads.before_tool(session, "Edit", {"file_path": str(project.root / "src/1/101.txt")})
    beside = times(status, called="`git status`")
    return [
        Row(status),
        Row(
            whole_call("Both ends of a call that may write", project, script, "src/1/100.txt"),
            times(status, at_most=2.5, called="`git status`"),
            most_mb=64,
        ),
        Row(whole_call("Both ends of a file tool's call", project, edit, "src/1/101.txt"), beside),
        Row(case("A call that only reads", reading, guarded), beside),
        Row(case(f"A prompt, with {UNSAVED_FILES} unsaved files", prompt, prompted), beside),
        Row(case("`git checkout -- FOLDER`, which is clean", clean, guarded), beside),
        Row(case("The same with a changed file, whose copy is flushed", changed, guarded), beside),
    ]


def fill(project: Project, count: int) -> None:
    for number in range(count):
        path = project.root / "src" / str(number // FILES_PER_FOLDER) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n")
    project.commit(".")
    for folder in range(UNSAVED_FILES // 2):
        (project.root / f"src/{folder}/{folder * FILES_PER_FOLDER}.txt").write_text("changed\n")
        (project.root / f"src/{folder}/new.txt").write_text(f"new in {folder}\n")
