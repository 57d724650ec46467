#!/usr/bin/env python3
"""Drive the real GitHub Copilot CLI with a scripted model and report what happened.

The client runs headless (`copilot -p`) in the project, offline, with a throw-away
HOME, a dummy key and only PATH inherited, inside a network namespace that has only
loopback. The file system is NOT isolated: a scripted command that no hook stops
really runs, so aim scripts at scratch directories only.

A script is a list of turns, or an object with these keys (all optional):
    prompt       what the user types; default "go"
    turns        what the model answers, in order; then it says "done"
    files        {relative path: text or JSON}, written into the project first;
                 text that starts with "#!" is made executable
    home_files   the same, for the throw-away HOME
    client_args  default ["--trust-folder", "--allow-all-tools"]; --trust-folder refuses
                 --continue, so resume with env COPILOT_ALLOW_ALL=true instead
    model        the model name, which selects the tool set; default "scripted"
    env          extra environment variables for the client
    expect       {"exists": [paths], "missing": [paths],
                  "model_saw": [texts], "model_never_saw": [texts]}

A turn is {"text": "..."}, {"tool": "bash", "input": {...}}, {"tools": [call, call]}
or {"api_error": 400}. A string as "input" makes a free-form call (apply_patch).
A `task` call may add "subagent": [turns]. "{{project}}" stands for the project.

The result is one JSON object: exit_code, timed_out, stdout, stderr, tool_calls (each
with the result as the model saw it), user_messages, tools_offered, transcripts,
requests (a file of raw API requests) and failed_expectations.

Exit status: 0 expectations met, 1 not met or timed out, 2 bad usage.
"""

import sys
from pathlib import Path

from chat_model import play
from command_line import Json, main


def launch(client: str, script: Json, url: str) -> tuple[list[str], dict[str, str]]:
    """Return the client's command line and its own environment variables."""
    argv = [client, "--disable-client-telemetry", "--no-auto-update", "--silent"]
    argv += ["-p", script.get("prompt", "go")]
    return argv + script.get("client_args", ["--trust-folder", "--allow-all-tools"]), {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy-key-for-the-mock",
        "COPILOT_MODEL": script.get("model", "scripted"),
    }


def drive(client: str, project: Path, state: Path, script: Json, timeout: float) -> Json:
    result = play(launch, client, project, state, script, timeout)
    transcripts = state.glob("home/.copilot/session-state/*/events.jsonl")
    return result | {"transcripts": sorted(str(path) for path in transcripts)}


if __name__ == "__main__":
    sys.exit(main("copilot", __doc__, drive))
