"""The templates' guests, beside the same hook as a script."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from workload import payloads
from workload.commands import Command, Failure, run
from workload.project import Project
from workload.transcript import Transcript

from .. import checks, tools
from ..case import SLOW_COMMAND_RUNS, Case, event
from ..setting import HOOKS, Setting
from ..targets import Row, faster_than

TITLE = "Guest languages"
GUEST = "no-todo"


@dataclass(frozen=True)
class Language:
    name: str
    interpreter: str
    script: Callable[[], Command]
    """Lazy, since the interpreter may be missing."""
    speed_up: float


LANGUAGES = [
    Language("TypeScript", "Node", lambda: [tools.node(), HOOKS / "no_todo.cjs"], speed_up=5),
    Language("Python", "Python", lambda: tools.python(HOOKS / "no_todo.py"), speed_up=2),
]


def rows(setting: Setting) -> list[Row]:
    return [row for language in LANGUAGES for row in _compare(setting, language)]


def _compare(setting: Setting, language: Language) -> list[Row]:
    project = setting.project(language.name, preset="none")
    project.hookhost("guest", "new", GUEST, "--lang", language.name.lower())
    if not _build(project):
        setting.notes.append(
            f"Skipped {language.name}: its toolchain is missing. "
            "`.ci/toolchains` says what to install."
        )
        return []
    project.hookhost("guest", "add", f"{GUEST}/{GUEST}.wasm", "--yes")

    write = {"file_path": str(project.root / "main.ts"), "content": "// TODO: handle errors\n"}
    payload = payloads.before_tool(Transcript(project, Random(1)), "Write", write)
    guest = event(f"{language.name} guest", project, payload, checks.denies)
    script = Case(
        f"{language.interpreter} script",
        project,
        language.script(),
        checks.denies,
        guest.stdin,
        runs=SLOW_COMMAND_RUNS,
    )
    return [Row(script), Row(guest, faster_than(script, at_least=language.speed_up))]


def _build(project: Project) -> bool:
    """False when the build script says that its toolchain is missing."""
    # The toolchains keep their caches and settings in the real home folder.
    path = f"{tools.folder() / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
    try:
        run(["./build"], cwd=project.root / GUEST, env={**os.environ, "PATH": path})
    except Failure as failure:
        if "is missing. Install it with" in str(failure):
            return False
        raise
    return True
