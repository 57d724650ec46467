"""What a large policy costs, and what hookhost adds to a script."""

import json
from random import Random

from workload import payloads
from workload.commands import Command, program
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import Case, cat, input_file
from ..setting import HOOKS, Setting
from ..targets import Row, adds_to, times

TITLE = "Policies and scripts"
HOOK_COUNT = 100
# Exact names, lists and regexes, as people mix them. None takes a Bash PreToolUse.
SELECTORS = [
    ("PreToolUse", "Write|Edit"),
    ("PreToolUse", "mcp__server{number}__.*"),
    ("PostToolUse", "Bash"),
    ("Stop", ""),
    ("PreToolUse", "mcp__notes__tool{number}"),
]


def rows(setting: Setting) -> list[Row]:
    project = setting.project("policy", preset="none")
    session = Transcript(project, Random(1))
    payload = payloads.before_bash(session, "ls src")
    stdin = input_file(project, payload)
    script = [str(program("sh")), str(HOOKS / "deny.sh")]

    hooks = []
    for number in range(HOOK_COUNT):
        on, matcher = SELECTORS[number % len(SELECTORS)]
        hooks.append(_hook(on, matcher.format(number=number), [*script, str(number)]))
    run_many = _run_with(project, "many.toml", hooks)
    for_last_hook = payloads.before_tool(session, f"mcp__notes__tool{HOOK_COUNT - 1}", {})
    loads_all = checks.passes_but_denies(project, run_many, for_last_hook)
    run_one = _run_with(project, "one.toml", [_hook("PreToolUse", "Bash", script)])

    floor = cat(project, payload)
    many = Case(f"{HOOK_COUNT} hooks, none matching", project, run_many, loads_all, stdin)
    alone = Case("A shell script alone", project, script, checks.denies, stdin)
    hosted = Case("The same script as a hook", project, run_one, checks.denies, stdin)
    return [
        Row(floor),
        Row(many, times(floor)),
        Row(alone, times(floor)),
        Row(hosted, adds_to(alone, unit=floor)),
    ]


def _hook(on: str, matcher: str, command: list[str]) -> str:
    keys = {"on": on, "matcher": matcher, "command": command, "timeout": "5s"}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value]
    return "\n[[hook]]\n" + "".join(lines)


def _run_with(project: Project, name: str, hooks: list[str]) -> Command:
    policy = project.scratch / name
    policy.write_text('version = 1\npreset = "none"\n' + "".join(hooks))
    return [project.binary, "run", "--policy", policy]
