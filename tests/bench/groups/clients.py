"""What a Bash call costs under each other agent, beside the same call under Claude Code."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from workload import payloads
from workload.commands import Command
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import Case, input_file
from ..feed import feed
from ..setting import Setting
from ..targets import Row, times
from .events import HARMLESS_COMMAND

TITLE = "Other agents"


def rows(setting: Setting) -> list[Row]:
    project = setting.project("claude")
    session = Transcript(project, Random(1))
    claude = _case(
        "Claude Code", project, [], lambda: payloads.before_bash(session, HARMLESS_COMMAND)
    )
    others = (_other(setting, name, project) for name in ("codex", "gemini", "copilot", "opencode"))
    return [Row(claude), *(Row(case, times(claude, at_most=1.1)) for case in others)]


def _other(setting: Setting, client: str, warm: Project) -> Case:
    project = Project(setting.binary, setting.scratch / client, warm.cache)
    project.hookhost("init", "--client", client)
    numbers = count()

    def next_payload() -> bytes:
        return json.dumps(_before_shell(client, str(project.root), next(numbers))).encode()

    return _case(f"`--client {client}`", project, ["--client", client], next_payload)


def _case(name: str, project: Project, options: list[str], payload: Callable[[], bytes]) -> Case:
    """Each run gets a new call, since one that comes again may be a second registration's."""
    run: Command = [project.binary, "run", *options]
    guarded = checks.ran(project, "PreToolUse", "command-guard", "path-guard")
    stdin = input_file(project, payload())
    return Case(name, project, run, guarded, stdin, feed(project, payload, ">", stdin))


def _before_shell(client: str, cwd: str, number: int) -> dict[str, object]:
    arguments = {"command": HARMLESS_COMMAND}
    call_id, time = f"call_{number}", datetime.now(UTC) + timedelta(seconds=number)
    usual = {"session_id": "s", "cwd": cwd, "tool_input": arguments}
    by_client: dict[str, dict[str, object]] = {
        "codex": {
            **usual,
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_use_id": call_id,
        },
        "gemini": {
            **usual,
            "hook_event_name": "BeforeTool",
            "tool_name": "run_shell_command",
            "timestamp": time.isoformat(),
        },
        "copilot": {
            "sessionId": "s",
            "timestamp": int(time.timestamp() * 1000),
            "cwd": cwd,
            "toolName": "bash",
            "toolArgs": arguments,
        },
        "opencode": {
            "hook": "tool.execute.before",
            "directory": cwd,
            "input": {"tool": "bash", "sessionID": "s", "callID": call_id},
            "output": {"args": arguments},
        },
    }
    return by_client[client]
