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

from __future__ import annotations

import argparse
import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


class Model(ThreadingHTTPServer):
    """An OpenAI-compatible chat endpoint that plays turns and remembers what it was shown."""

    def __init__(self, turns: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.threads: dict[str, list[Json]] = {"": list(turns)}  # keyed by the subagent's prompt
        self.calls: dict[str, Json] = {}
        self.said: list[str] = []
        self.requests: list[Json] = []
        self.lock = threading.Lock()

    def next_turn(self, request: Json) -> Json:
        self.requests.append(request)
        if not request.get("tools"):  # titles and summaries
            return {"text": "Scripted summary"}
        typed = [text_of(m) for m in request["messages"] if m["role"] == "user"]
        self.said += [text for text in typed if text not in self.said]
        for message in request["messages"]:
            if (call := self.calls.get(message.get("tool_call_id"))) and call["result"] is None:
                call["result"] = text_of(message)
        turns = next(t for key, t in reversed(self.threads.items()) if key in "".join(typed))
        return turns.pop(0) if turns else {"text": "done"}

    def issue(self, index: int, call: Json) -> Json:
        call_id, name, given = f"call_{os.urandom(6).hex()}", call["tool"], call.get("input", {})
        self.calls[call_id] = {"tool": name, "input": given, "result": None}
        if "subagent" in call:
            self.threads[given["prompt"]] = list(call["subagent"])
        if isinstance(given, str):
            return {
                "index": index,
                "id": call_id,
                "type": "custom",
                "custom": {"name": name, "input": given},
            }
        function = {"name": name, "arguments": json.dumps(given)}
        return {"index": index, "id": call_id, "type": "function", "function": function}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, status: int, body: str, kind: str = "application/json") -> None:
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.endswith("/chat/completions"):
            return self.reply(404, '{"error":{"message":"not scripted"}}')
        request = json.loads(body)
        with self.server.lock:
            turn = self.server.next_turn(request)
            wanted = turn.get("tools", [turn] if "tool" in turn else [])
            calls = [self.server.issue(index, call) for index, call in enumerate(wanted)]
        if "api_error" in turn:
            return self.reply(turn["api_error"], '{"error":{"message":"scripted failure"}}')
        message = {
            "role": "assistant",
            "content": turn.get("text"),
            **({"tool_calls": calls} if calls else {}),
        }
        head = {"id": f"chatcmpl-{os.urandom(6).hex()}", "created": 0, "model": request["model"]}
        end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        if not request.get("stream"):
            whole = {**head, "object": "chat.completion", "choices": [{**end, "message": message}]}
            return self.reply(200, json.dumps({**whole, "usage": usage}))
        head["object"] = "chat.completion.chunk"
        first = {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]}
        last = {**head, "choices": [{**end, "delta": {}}], "usage": usage}
        frames = (json.dumps(first), json.dumps(last), "[DONE]")
        self.reply(200, "".join(f"data: {frame}\n\n" for frame in frames), "text/event-stream")


def launch(client: Path, script: Json, url: str) -> tuple[list[str], dict[str, str]]:
    """Return the client's command line and its own environment variables."""
    argv = [str(client), "--disable-client-telemetry", "--no-auto-update", "--silent"]
    argv += ["-p", script.get("prompt", "go")]
    return argv + script.get("client_args", ["--trust-folder", "--allow-all-tools"]), {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy-key-for-the-mock",
        "COPILOT_MODEL": script.get("model", "scripted"),
    }


def write_files(root: Path, files: Json) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = (root / name).resolve()
        if not path.is_relative_to(root):
            raise ValueError(f"{name!r} is outside {root}")
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        path.chmod(0o755 if text.startswith("#!") else 0o644)


def drive(
    client: Path, project: Path, state: Path, cache: Path, script: Json, timeout: float
) -> Json:
    """Play one script against the client and return the result object."""
    home, log = state / "home", state / "requests.jsonl"
    write_files(project, script.get("files", {}))
    write_files(home, script.get("home_files", {}))
    write_files(state / "tmp", {})
    model = Model(script.get("turns", []))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    argv, own = launch(client, script, f"http://127.0.0.1:{model.server_port}/v1")
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "LANG": "C.UTF-8",
        **script.get("env", {}),
        **own,
    }
    env |= {"HOME": str(home), "TMPDIR": str(state / "tmp"), "XDG_CACHE_HOME": str(cache)}
    with (state / "stdout").open("w") as out, (state / "stderr").open("w") as err:
        process = subprocess.Popen(
            argv,
            cwd=project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout)
    if timed_out := process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    log.write_text("".join(json.dumps(request) + "\n" for request in model.requests))
    shown = json.dumps([request["messages"] for request in model.requests])
    tests: dict[str, Callable[[str], bool]] = {
        "exists": lambda item: (project / item).exists(),
        "missing": lambda item: not (project / item).exists(),
        "model_saw": lambda item: json.dumps(item)[1:-1] in shown,
        "model_never_saw": lambda item: json.dumps(item)[1:-1] not in shown,
    }
    expected = [(key, item) for key, items in script.get("expect", {}).items() for item in items]
    failed = [
        f"{key}: {item!r}" for key, item in expected if key not in tests or not tests[key](item)
    ]
    tools = [tool for request in model.requests for tool in request.get("tools") or []]
    return {
        "exit_code": process.wait(),
        "timed_out": timed_out,
        **{name: (state / name).read_text(errors="replace") for name in ("stdout", "stderr")},
        "tool_calls": list(model.calls.values()),
        "user_messages": model.said,
        "tools_offered": sorted({tool[tool["type"]]["name"] for tool in tools}),
        "transcripts": sorted(
            str(path) for path in home.glob(".copilot/session-state/*/events.jsonl")
        ),
        "requests": str(log),
        "failed_expectations": failed + ["the client timed out"] * timed_out,
    }


def isolate_network() -> None:
    """Restart this program in a new network namespace, or fail; then bring loopback up."""
    if os.environ.get("DRIVE_IN_NAMESPACE") == str(os.getpid()):
        with socket.socket() as handle:  # SIOCSIFFLAGS with IFF_UP | IFF_RUNNING
            fcntl.ioctl(handle, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
        return
    if unshare := shutil.which("unshare"):
        for flags in (["--net"], ["--net", "--map-current-user", "--keep-caps"]):
            if (
                subprocess.run(
                    [unshare, *flags, "true"], capture_output=True, check=False
                ).returncode
                == 0
            ):
                env = {**os.environ, "DRIVE_IN_NAMESPACE": str(os.getpid())}
                os.execve(unshare, [unshare, *flags, sys.executable, *sys.argv], env)
    raise ValueError("no network namespace is available here")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("script", type=Path)
    parser.add_argument(
        "--client", type=Path, required=True, help="node_modules/@github/copilot-linux-x64/copilot"
    )
    parser.add_argument(
        "--project", type=Path, required=True, help="scratch project; created if missing"
    )
    parser.add_argument(
        "--state", type=Path, help="kept directory for HOME and the logs; reuse it to resume"
    )
    parser.add_argument(
        "--cache", type=Path, help="XDG_CACHE_HOME; share it, as the client unpacks 235 MB there"
    )
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS")
    args = parser.parse_args()
    try:
        isolate_network()
        project = args.project.resolve()
        state = (args.state or Path(tempfile.mkdtemp(prefix="drive-"))).resolve()
        cache = (args.cache or state / "home/.cache").resolve()
        text = args.script.read_text(encoding="utf-8").replace(
            "{{project}}", json.dumps(str(project))[1:-1]
        )
        script = json.loads(text)
        script = {"turns": script} if isinstance(script, list) else script
        result = drive(args.client.resolve(), project, state, cache, script, args.timeout)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(json.dumps(result, indent=2))
    return 1 if result["failed_expectations"] else 0


if __name__ == "__main__":
    sys.exit(main())
