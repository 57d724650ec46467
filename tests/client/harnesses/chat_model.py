"""A scripted model for clients that speak OpenAI's chat API, and one session against it."""

import contextlib
import json
import os
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from command_line import Json, run_client

Launch = Callable[[str, Json, str], tuple[list[str], dict[str, str]]]
"""The client's command line and its own environment, given its path, the script and the API's URL."""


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


def play(
    launch: Launch, client: str, project: Path, state: Path, script: Json, timeout: float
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
    env |= {"HOME": str(home), "TMPDIR": str(state / "tmp"), "XDG_CACHE_HOME": str(home / ".cache")}
    exit_code, timed_out = run_client(argv, project, env, state / "stdout", timeout)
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
        "exit_code": exit_code,
        "timed_out": timed_out,
        **{name: (state / name).read_text(errors="replace") for name in ("stdout", "stderr")},
        "tool_calls": list(model.calls.values()),
        "user_messages": model.said,
        "tools_offered": sorted({tool[tool["type"]]["name"] for tool in tools}),
        "requests": str(log),
        "failed_expectations": failed + ["the client timed out"] * timed_out,
    }
