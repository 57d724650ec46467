"""What one event costs under the default preset, beside the hooks that people use today."""

from dataclasses import replace
from random import Random

from workload import payloads
from workload.commands import Command, program, require
from workload.transcript import Transcript

from .. import checks, tools
from ..case import BULK_COMMAND_RUNS, SLOW_COMMAND_RUNS, Case, cat, event, input_file
from ..setting import HOOKS, Setting
from ..targets import Row, times, under

TITLE = "Events"
HARMLESS_COMMAND = "git status --short && cargo test --workspace 2>&1 | tail -n 20"


def rows(setting: Setting) -> list[Row]:
    project = setting.project("warm")
    session = Transcript(project, Random(1))
    session.grow(100_000)
    harmless = payloads.before_bash(session, HARMLESS_COMMAND)
    destructive = payloads.before_bash(session, payloads.DESTRUCTIVE_COMMAND)
    floor = cat(project, harmless)
    guarded = checks.ran(project, "PreToolUse", "command-guard", "path-guard")
    passed = event("hookhost: Bash PreToolUse", project, harmless, guarded)
    denied = event("hookhost: Bash PreToolUse, denied", project, destructive, checks.denies)
    return [
        Row(floor),
        *(Row(case, times(floor)) for case in _peers(session, harmless, destructive)),
        *(Row(case, times(floor)) for case in [passed, denied, *_other_events(session)]),
        Row(_unwanted(session), times(floor)),
        *(Row(case, under(seconds=2)) for case in _huge_commands(session)),
    ]


def _peers(session: Transcript, harmless: bytes, destructive: bytes) -> list[Case]:
    project = session.project
    safety_net: Command = [tools.node(), tools.safety_net(), "hook", "--coding-cli"]
    peers: dict[str, Command] = {
        "bash and jq hook": [program("bash"), HOOKS / "guard.sh"],
        "Python hook": tools.python(HOOKS / "guard.py"),
        f"cc-safety-net {tools.SAFETY_NET_VERSION}": safety_net,
    }
    return [
        Case(
            f"{name}: Bash PreToolUse",
            project,
            command,
            checks.passes_but_denies(project, command, destructive),
            input_file(project, harmless),
            runs=SLOW_COMMAND_RUNS,
        )
        for name, command in peers.items()
    ]


def _other_events(session: Transcript) -> list[Case]:
    project = session.project
    path = str(project.root / "src/lib.rs")
    tool_inputs = {
        "Read": {"file_path": path},
        "Write": {"file_path": path, "content": "pub fn answer() -> u32 {\n    42\n}\n" * 50},
    }
    tool_cases = [
        event(
            f"hookhost: {tool} PreToolUse",
            project,
            payloads.before_tool(session, tool, tool_input),
            checks.ran(project, "PreToolUse", "path-guard"),
        )
        for tool, tool_input in tool_inputs.items()
    ]
    session_events = {
        "SessionStart": payloads.event(session, "SessionStart", source="resume"),
        "UserPromptSubmit": payloads.event(session, "UserPromptSubmit", prompt="Fix the tests"),
        "Stop": payloads.stop(session),
        "SessionEnd": payloads.event(session, "SessionEnd", reason="other"),
    }
    return tool_cases + [
        event(
            f"hookhost: {name}, nothing new to archive",
            project,
            payload,
            checks.ran(project, name, "archiver"),
        )
        for name, payload in session_events.items()
    ]


def _unwanted(session: Transcript) -> Case:
    def check(output: bytes) -> None:
        checks.is_silent(output)
        decision = checks.last_decision(session.project)
        require(decision.get("event") != "Notification", f"a hook wanted it: {decision}")

    payload = payloads.event(
        session, "Notification", message="Waiting for input", notification_type="idle_prompt"
    )
    return event("hookhost: an event that no hook wants", session.project, payload, check)


def _huge_commands(session: Transcript) -> list[Case]:
    commands = {
        "a 1 MB heredoc": "cat > notes.md <<'END'\n" + "some text\n" * 100_000 + "END",
        "10,000 nested braces": "echo " + "{a," * 10_000 + "}" * 10_000,
    }
    cases = (
        event(
            f"hookhost: {name}, denied",
            session.project,
            payloads.before_bash(session, f"{payloads.DESTRUCTIVE_COMMAND}\n{command}"),
            checks.denies,
        )
        for name, command in commands.items()
    )
    return [replace(case, runs=BULK_COMMAND_RUNS) for case in cases]
