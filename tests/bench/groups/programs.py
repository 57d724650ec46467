"""What confinement adds to a program."""

import json
from random import Random

from workload import payloads
from workload.commands import Command, program, require
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import Case, input_file
from ..setting import Setting
from ..targets import Row, adds_ms

TITLE = "Confined programs"
FILES = 2_000
GRANTS = 'write = ["{project}/**"]'


def rows(setting: Setting) -> list[Row]:
    project = setting.project("programs", preset="none")
    for number in range(FILES):
        file = project.root / f"src/{number % 100}/{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("x = 1\n")
    (project.root / "README").write_text("Hello\n")
    project.commit(".")
    payload = payloads.before_bash(Transcript(project, Random(1)), "ls src")
    stdin, copy = input_file(project, payload), project.root / "copy.txt"
    command = json.dumps([str(program("cp")), "README", copy.name])

    def check(output: bytes) -> None:
        checks.is_silent(output)
        require(copy.exists(), "the program did not run")
        copy.unlink()

    def case(name: str, keys: str) -> Case:
        return Case(name, project, _run_with(project, keys), check, stdin)

    rule = f'[[guest.rules.config.rule]]\nid = "copy"\nrun = {command}'
    as_rule = f'guest = "rules"\nrun = [{command}]\n'
    script = case("`cp` as a script hook", f"command = {command}")
    confined = case(
        "The same with `confine = true`", f"command = {command}\nconfine = true\n{GRANTS}"
    )
    free_rule = case(
        "As a rule's `run`, with `confine = false`", f"{as_rule}confine = false\n{rule}"
    )
    confined_rule = case("As a rule's `run`, confined", f"{as_rule}{GRANTS}\n{rule}")
    return [
        Row(script),
        Row(confined, adds_ms(script, "the script", at_most=3)),
        Row(free_rule, adds_ms(script, "the script")),
        Row(confined_rule, adds_ms(script, "the script", at_most=3)),
    ]


def _run_with(project: Project, keys: str) -> Command:
    policy = project.scratch / f"{len(list(project.scratch.glob('*.toml')))}.toml"
    policy.write_text(f'version = 1\npreset = "none"\n[[hook]]\non = "PreToolUse"\n{keys}\n')
    return [project.binary, "run", "--policy", policy]
