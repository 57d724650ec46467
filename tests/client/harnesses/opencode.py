#!/usr/bin/env python3
"""Drive the real OpenCode with a scripted model and report what happened.

The client runs headless (`opencode run`) in the project, with a throw-away
HOME, a dummy key and only PATH inherited, inside a network namespace that has only
loopback. The file system is NOT isolated: a scripted command that no hook stops
really runs, so aim scripts at scratch directories only.

A script is a list of turns, or an object with these keys (all optional):
    prompt       what the user types; default "go"
    turns        what the model answers, in order; then it says "done"
    files        {relative path: text or JSON}, written into the project first;
                 text that starts with "#!" is made executable
    home_files   the same, for the throw-away HOME
    client_args  extra arguments, such as ["--auto"] or ["--continue"]
    config       keys added to the inline configuration, such as "permission"
    model        the model name, which selects the tool set; default "scripted"
    env          extra environment variables for the client
    expect       {"exists": [paths], "missing": [paths],
                  "model_saw": [texts], "model_never_saw": [texts]}

A turn is {"text": "..."}, {"tool": "bash", "input": {...}}, {"tools": [call, call]}
or {"api_error": 400}.
The grep, glob and skill tools need `rg` on PATH.
A `task` call may add "subagent": [turns]. "{{project}}" stands for the project.

The result is one JSON object: exit_code, timed_out, stdout, stderr, tool_calls (each
with the result as the model saw it), user_messages, tools_offered, databases,
requests (a file of raw API requests) and failed_expectations.

Exit status: 0 expectations met, 1 not met or timed out, 2 bad usage.
"""

import json
import sys
from pathlib import Path

from chat_model import play
from command_line import Json, main


def launch(client: str, script: Json, url: str) -> tuple[list[str], dict[str, str]]:
    """Return the client's command line and its own environment variables."""
    model = script.get("model", "scripted")
    provider = {
        "npm": "@ai-sdk/openai-compatible",  # bundled with the client
        "options": {"baseURL": url, "apiKey": "dummy-key-for-the-mock"},
        "models": {model: {"name": model}},
    }
    config = {
        **script.get("config", {}),
        "provider": {"mock": provider},
        "enabled_providers": ["mock"],
    }
    config |= {
        "model": f"mock/{model}",
        "small_model": f"mock/{model}",
        "share": "disabled",
        "autoupdate": False,
    }
    off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    words = script.get("prompt", "go").split(
        " "
    )  # the client puts quotes round an argument with spaces
    return (
        [client, "run", *script.get("client_args", []), "--", *words],
        {
            **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "npm_config_offline": "true",  # or it retries installing its plugin package, and plugins wait
        },
    )


def drive(client: str, project: Path, state: Path, script: Json, timeout: float) -> Json:
    result = play(launch, client, project, state, script, timeout)
    databases = state.glob("home/.local/share/opencode/*.db")
    return result | {"databases": sorted(str(path) for path in databases)}


if __name__ == "__main__":
    sys.exit(main("opencode", __doc__, drive))
