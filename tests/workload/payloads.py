"""What the client sends to a hook, and how it reads the answer."""

import json
from collections.abc import Mapping

from .transcript import LAST_WORDS, Transcript, json_line, new_tool_use_id

DESTRUCTIVE_COMMAND = "git reset --hard"
AGENT_TYPE = "reviewer"


def event(transcript: Transcript, name: str, **fields: object) -> bytes:
    # Inside a subagent, the session and the transcript are still the parent's.
    agent = {"agent_id": transcript.id, "agent_type": AGENT_TYPE} if transcript.is_subagent else {}
    project = transcript.project
    return json_line(
        {
            "session_id": transcript.session_id,
            "transcript_path": str(project.transcripts / f"{transcript.session_id}.jsonl"),
            "cwd": str(project.root),
            "prompt_id": transcript.prompt_id,
            "permission_mode": "default",
            **agent,
            "hook_event_name": name,
            **fields,
        }
    )


def before_tool(transcript: Transcript, tool: str, tool_input: Mapping[str, object]) -> bytes:
    return _tool_event(transcript, "PreToolUse", tool, tool_input)


def before_bash(transcript: Transcript, command: str) -> bytes:
    return before_tool(transcript, "Bash", {"command": command, "description": "Run a command"})


def after_tool(before: bytes) -> bytes:
    """The event which says that the call in `before` has run."""
    return json_line({**json.loads(before), "hook_event_name": "PostToolUse", "tool_response": {}})


def from_codex(payload: bytes) -> bytes:
    """The same call, from a session of Codex that runs beside this one."""
    event = json.loads(payload)
    shared = ("cwd", "hook_event_name", "permission_mode", "tool_name", "tool_input", "tool_use_id")
    own = {"session_id": f"codex-{event['session_id']}", "turn_id": event["prompt_id"]}
    return json_line({**own, **{key: event[key] for key in shared}})


def called_skill(transcript: Transcript, skill: str, arguments: str) -> bytes:
    """Each call has a new `tool_use_id`."""
    call, response = {"skill": skill, "args": arguments}, {"success": True, "commandName": skill}
    return _tool_event(
        transcript, "PostToolUse", "Skill", call, tool_response=response, duration_ms=12
    )


def failed_skill(transcript: Transcript, skill: str, arguments: str) -> bytes:
    call = {"skill": skill, "args": arguments}
    return _tool_event(
        transcript, "PostToolUseFailure", "Skill", call, error="Cannot load", duration_ms=3
    )


def typed_skill(transcript: Transcript, skill: str, arguments: str) -> bytes:
    return event(
        transcript,
        "UserPromptExpansion",
        expansion_type="slash_command",
        command_name=skill,
        command_args=arguments,
        command_source="projectSettings",
        prompt=f"/{skill} {arguments}",
    )


def stop(transcript: Transcript) -> bytes:
    fields = {
        "stop_hook_active": False,
        "last_assistant_message": LAST_WORDS,
        "background_tasks": [],
    }
    if transcript.is_subagent:
        own_path = str(transcript.path)
        return event(transcript, "SubagentStop", agent_transcript_path=own_path, **fields)
    return event(transcript, "Stop", **fields)


def is_denial(answer: bytes) -> bool:
    try:
        specific = json.loads(answer)["hookSpecificOutput"]
        return (specific["hookEventName"], specific["permissionDecision"]) == ("PreToolUse", "deny")
    except (ValueError, KeyError, TypeError):
        return False


def _tool_event(
    transcript: Transcript, name: str, tool: str, tool_input: Mapping[str, object], **fields: object
) -> bytes:
    call_id = new_tool_use_id(transcript.rng)
    return event(
        transcript, name, tool_name=tool, tool_input=tool_input, tool_use_id=call_id, **fields
    )
