#!/usr/bin/env python3
"""Run the real Gemini CLI against a scripted model, in a network namespace with only loopback.

The client gets a throw-away HOME, a dummy key and, of your environment, only PATH. The file
system is NOT isolated: a scripted command that nothing stops really runs. Linux only.

The script is a JSON object; every key is optional, and "{{project}}" stands for the project:
    turns          the model's answers in order; when they run out it says "done". A subagent
                   takes its turns from the same list, and ends by calling complete_task
                   with {"result": {"response": TEXT}}
    prompt         what the user types (default "go")
    files          {path: text or JSON}, written first; "~/" is the throw-away HOME
    settings       top-level keys to add to the user's settings.json, such as "hooks"
    approval_mode  "yolo" (default), "auto_edit", "plan" or "default" (which has no shell tool)
    trust          whether the user has trusted the project (default true)
    model          default gemini-2.5-pro
    args, env      more arguments and environment variables for the client
A turn is {"text": "..."} or {"tool": NAME, "input": {...}}, and may add "input_tokens", the usage
to report. Pass the same --state with "args": ["--resume", "latest"] to resume a session.

Prints one JSON object. Exit status: 0 the client ended by itself, 1 timed out, 2 bad usage.
"""

import json
import os
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from command_line import Json, main, run_client

SETTINGS: Json = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "model": {"disableLoopDetection": True},  # after 30 turns it would ask the model for a verdict
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


class Model(ThreadingHTTPServer):
    """A Gemini API that plays the script and notes what it is shown."""

    def __init__(self, script: Json) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns: list[Json] = list(script.get("turns", []))
        self.requests: list[Json] = []
        self.calls: dict[str, Json] = {}
        self.lock = threading.Lock()

    def answer(self, path: str, request: Json) -> Json:
        self.requests.append({"path": path, "body": request})
        if ":countTokens" in path:
            return {"totalTokens": 100}
        for content in request.get("contents", []):
            for reply in (
                part["functionResponse"] for part in content["parts"] if "functionResponse" in part
            ):
                for call_id, call in self.calls.items():
                    if reply.get("id", "").endswith(call_id):
                        call["model_saw"] = reply["response"]
        # Summaries and other side requests are not streamed, and use up no turn.
        turn: Json = self.turns.pop(0) if self.turns and ":stream" in path else {"text": "done"}
        part: Json = {"text": turn.get("text")}
        if "tool" in turn:
            call_id = f"call_{uuid.uuid4().hex[:8]}"
            self.calls[call_id] = {**turn, "model_saw": None}
            part = {
                "functionCall": {"id": call_id, "name": turn["tool"], "args": turn.get("input", {})}
            }
        tokens = turn.get("input_tokens", 100)
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": tokens,
                "candidatesTokenCount": 10,
                "totalTokenCount": tokens + 10,
            },
        }


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            body = json.dumps(self.server.answer(self.path, request))
        streamed = ":stream" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\n" if streamed else body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def prepare(project: Path, state: Path, script: Json, port: int) -> dict[str, str]:
    """Write the script's files and the user's settings; return the client's whole environment."""
    home = state / "home"
    for folder in (project, state / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    files = script.get("files", {}) | {
        "~/.gemini/settings.json": script.get("settings", {}) | SETTINGS,
        "~/.gemini/trustedFolders.json": {str(project): "TRUST_FOLDER"}
        if script.get("trust", True)
        else {},
    }
    for name, content in files.items():
        path = home / name[2:] if name.startswith("~/") else project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return {
        "PATH": os.environ["PATH"],
        **script.get("env", {}),
        "HOME": str(home),
        "TMPDIR": str(state / "tmp"),
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{port}",
    }


def drive(client: str, project: Path, state: Path, script: Json, timeout_s: float) -> Json:
    model = Model(script)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    env = prepare(project, state, script, model.server_port)
    argv = [
        client,
        "--output-format",
        "stream-json",
        "--model",
        script.get("model", "gemini-2.5-pro"),
    ]
    argv += ["--approval-mode", script.get("approval_mode", "yolo"), *script.get("args", [])]
    argv += ["--prompt", script.get("prompt", "go")]
    exit_code, timed_out = run_client(argv, project, env, state / "output.jsonl", timeout_s)
    (state / "requests.jsonl").write_text("".join(json.dumps(row) + "\n" for row in model.requests))
    return {
        "timed_out": timed_out,
        "exit_code": exit_code,
        "tool_calls": list(model.calls.values()),
        "model_requests": len(model.requests),
        "stderr": (state / "stderr").read_text(errors="replace"),
        "transcripts": sorted(
            str(path) for path in state.glob("home/.gemini/tmp/*/chats/**/*.json*")
        ),
        "state": str(state),
    }


if __name__ == "__main__":
    sys.exit(main("gemini", __doc__, drive))
