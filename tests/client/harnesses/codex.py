#!/usr/bin/env python3
"""Run the real Codex CLI against a scripted model, in a network namespace with only loopback.

The client gets a throw-away HOME, a dummy key and, of your environment, only PATH. The file
system is NOT isolated: a scripted command that nothing stops really runs. Linux only.

The script is a JSON object; every key is optional, and "{{project}}" stands for the project:
    turns           the model's answers in order; when they run out it says "done"
    subagent_turns  the same for every thread but the first
    prompts         what the user types (default ["go"]); "/compact" compacts the thread
    files           {path: text or JSON}, written first; "~/" is the throw-away HOME
    front           "app-server" (default; reports hook runs and approvals) or "exec" (one prompt)
    approve         the user's answer to approval prompts (default false)
    trust           what the user has trusted (default ["project", "hooks"])
    model, sandbox, approval_policy    default gpt-5.5, workspace-write, on-request (app-server)
    config, args    more TOML tables for config.toml; more arguments for `codex exec`
A turn is {"text": "..."} or {"tool": NAME, "input": ..., "namespace": optional}. A string input
makes a free-form call (apply_patch, exec). "{{session}}" as a value is the latest shell session.

Prints one JSON object. Exit status: 0 the client ended by itself, 1 timed out, 2 bad usage.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from command_line import Json, main

CONFIG = """model = "{model}"
model_provider = "scripted"
sandbox_mode = "{sandbox}"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false }}
[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "SCRIPTED_KEY"
"""


class Model(ThreadingHTTPServer):
    """A Responses API that plays the script and notes what it is shown."""

    def __init__(self, script: Json) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns: list[list[Json]] = [
            list(script.get(k, [])) for k in ("turns", "subagent_turns")
        ]
        self.requests: list[Json] = []
        self.calls: dict[str, Json] = {}
        self.lock = threading.Lock()

    def answer(self, request: Json, about: Json) -> Json:
        self.requests.append({"about": about, "body": request})
        for item in request["input"]:
            if item.get("type", "").endswith("_output") and item.get("call_id") in self.calls:
                self.calls[item["call_id"]]["model_saw"] = item.get("output")
        turns = self.turns[about.get("thread_id") != self.requests[0]["about"].get("thread_id")]
        turn = (
            turns.pop(0)
            if turns and about.get("request_kind") != "compaction"
            else {"text": "done"}
        )
        if "text" in turn:
            content = [{"type": "output_text", "text": turn["text"]}]
            return {"type": "message", "role": "assistant", "content": content}
        sessions = re.findall(r"session ID (\d+)", json.dumps(self.calls)) or ["0"]
        call: Json = {
            "call_id": f"call_{len(self.requests)}",
            "name": turn["tool"],
            "namespace": turn.get("namespace"),
        }
        self.calls[call["call_id"]] = {**turn, "model_saw": None}
        if isinstance(turn.get("input"), str):
            return {"type": "custom_tool_call", **call, "input": turn["input"]}
        arguments = json.dumps(turn.get("input", {})).replace('"{{session}}"', sessions[-1])
        return {"type": "function_call", **call, "arguments": arguments}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            item = self.server.answer(
                request, json.loads(self.headers.get("x-codex-turn-metadata", "{}"))
            )
            response = {"id": f"resp_{len(self.server.requests)}"}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(e)}\n\n" for e in events).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


class AppServer:
    """The user's side of `codex app-server`: JSON-RPC, one message a line."""

    def __init__(self, process: subprocess.Popen[str], approve: bool, seen: list[Json]) -> None:
        assert process.stdin and process.stdout
        self.stdin, self.stdout, self.approve, self.seen = (
            process.stdin,
            process.stdout,
            approve,
            seen,
        )
        self.call("initialize", {"clientInfo": {"name": "drive", "version": "1"}})

    def until(self, wanted: Callable[[Json], bool]) -> Json:
        for line in self.stdout:
            message: Json = json.loads(line)
            self.seen.append(message)
            if "method" in message and "id" in message:
                word = "accept" if self.approve else "decline"
                reply = {"id": message["id"], "result": {"decision": word, "action": word}}
                print(json.dumps(reply), file=self.stdin, flush=True)
            elif wanted(message):
                return message
        raise EOFError("the client ended early")

    def call(self, method: str, params: Json) -> Any:
        print(
            json.dumps({"id": method, "method": method, "params": params}),
            file=self.stdin,
            flush=True,
        )
        reply = self.until(lambda message: message.get("id") == method)
        if "error" in reply:
            raise EOFError(f"{method}: {reply['error']}")
        return reply["result"]

    def converse(self, script: Json) -> None:
        policy = {"approvalPolicy": script.get("approval_policy", "on-request")}
        thread = self.call("thread/start", policy)["thread"]["id"]
        for prompt in script.get("prompts", ["go"]):
            if prompt == "/compact":
                self.call("thread/compact/start", {"threadId": thread})
            else:
                self.call(
                    "turn/start", {"threadId": thread, "input": [{"type": "text", "text": prompt}]}
                )
            self.until(
                lambda m: m.get("method") == "turn/completed" and m["params"]["threadId"] == thread
            )


def drive(client: str, project: Path, state: Path, script: Json, timeout_s: float) -> Json:
    home, config = state / "home", state / "home/.codex/config.toml"
    for folder in (project, config.parent, state / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in script.get("files", {}).items():
        path = home / name[2:] if name.startswith("~/") else project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    model, trust = Model(script), script.get("trust", ["project", "hooks"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    text = CONFIG.format_map(
        {"model": "gpt-5.5", "sandbox": "workspace-write", **script, "port": model.server_port}
    )
    if "project" in trust:
        text += f'[projects.{json.dumps(str(project))}]\ntrust_level = "trusted"\n'
    config.write_text(text := text + script.get("config", "") + "\n")
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(state / "tmp"),
        "SCRIPTED_KEY": "dummy",
    }
    seen: list[Json] = []
    result: Json = {"timed_out": False}

    def run(args: list[str], talk: Callable[[AppServer], None] | None) -> None:
        with (state / "stderr").open("w") as stderr:
            process = subprocess.Popen(
                [client, *args],
                cwd=project,
                env=env,
                encoding="utf-8",
                stderr=stderr,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )

        def expire() -> None:
            result["timed_out"] = True
            os.killpg(process.pid, signal.SIGKILL)

        (timer := threading.Timer(timeout_s, expire)).start()
        try:
            if talk:
                talk(AppServer(process, script.get("approve", False), seen))
        except (EOFError, BrokenPipeError) as error:
            result["error"] = str(error)
        finally:
            seen.extend(
                json.loads(line)
                for line in process.communicate()[0].splitlines()
                if line[:1] == "{"
            )
            timer.cancel()
        result["exit_code"] = process.returncode

    def trust_hooks(server: AppServer) -> None:
        """Record each hook's hash, as the user's review of it does."""
        hooks = server.call("hooks/list", {"cwds": [str(project)]})["data"][0]["hooks"]
        rows = (
            f'[hooks.state.{json.dumps(h["key"])}]\ntrusted_hash = "{h["currentHash"]}"\n'
            for h in hooks
        )
        config.write_text(text + "".join(rows))

    if "hooks" in trust:
        run(["app-server"], trust_hooks)
    if script.get("front") == "exec":
        prompt = script.get("prompts", ["go"])[0]
        run(["exec", "--json", "--skip-git-repo-check", *script.get("args", []), prompt], None)
    else:
        run(["app-server"], lambda server: server.converse(script))
    for name, rows in (("requests.jsonl", model.requests), ("output.jsonl", seen)):
        (state / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    runs = [m["params"]["run"] for m in seen if m.get("method") == "hook/completed"]
    return result | {
        "tool_calls": list(model.calls.values()),
        "model_requests": len(model.requests),
        "hook_runs": [{key: r[key] for key in ("eventName", "status", "entries")} for r in runs],
        "approval_prompts": [
            {"method": m["method"], **m["params"]} for m in seen if "method" in m and "id" in m
        ],
        "stderr": (state / "stderr").read_text(errors="replace"),
        "transcripts": sorted(str(path) for path in home.glob(".codex/sessions/**/*.jsonl")),
        "state": str(state),
    }


if __name__ == "__main__":
    sys.exit(main("codex", __doc__, drive))
