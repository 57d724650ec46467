"""Generates a conversation's records in the client's format."""

import base64
import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from random import Random

from . import text, tool_calls
from .fake_secrets import sentence_with_secret
from .project import Project

LAST_WORDS = "That is done, and the tests pass."


def json_line(value: Mapping[str, object]) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def timestamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_uuid(rng: Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def new_tool_use_id(rng: Random) -> str:
    return f"toolu_{rng.randbytes(12).hex()}"


class Transcript:
    """A main session or, given its parent, a subagent. Only `append` and `grow` write."""

    def __init__(
        self,
        project: Project,
        rng: Random,
        parent: "Transcript | None" = None,
        start: datetime | None = None,
    ) -> None:
        self.project = project
        self.rng = rng
        self.is_subagent = parent is not None
        self.id: str = f"a{rng.randbytes(8).hex()}" if parent else new_uuid(rng)
        self.session_id: str = parent.session_id if parent else self.id
        name = f"{parent.id}/subagents/agent-{self.id}" if parent else self.id
        self.path = project.transcripts / f"{name}.jsonl"
        self.prompt_id = new_uuid(rng)
        # Recent, so that retention neither compresses nor removes the archive.
        recently = datetime.now(UTC) - timedelta(days=rng.uniform(2, 20))
        self._time: datetime = parent._time if parent else start or recently
        self._last_uuid: str | None = None

    def append(self, data: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)

    def grow(self, size: int) -> None:
        """Appends whole turns of at least `size` bytes. A few hold a secret or a screenshot."""
        while size > 0:
            roll = self.rng.random()
            turn = self._screenshot() if roll > 0.98 else b""
            words = sentence_with_secret(self.rng) if roll < 0.05 else None
            turn += self.turn(self.rng.randrange(12), words)
            self.append(turn)
            size -= len(turn)

    def turn(self, calls: int, words: str | None = None) -> bytes:
        prompt = self.prompt(words or text.passage(self.rng, "prose", 2) or "Go on.")
        work = [self.call(tool_calls.any_call(self.rng, self.project.root)) for _ in range(calls)]
        return b"".join([prompt, *work, self.ending()])

    def prompt(self, words: str) -> bytes:
        self.prompt_id = new_uuid(self.rng)
        return self._user(words, permissionMode="default")

    def call(self, call: tool_calls.ToolCall) -> bytes:
        rng = self.rng
        tool_use_id = new_tool_use_id(rng)
        blocks: list[Mapping[str, object]] = []
        if rng.random() < 0.12:
            thinking, signature = text.passage(rng, "prose", 8), self._base64(1_500)
            blocks.append({"type": "thinking", "thinking": thinking, "signature": signature})
        if rng.random() < 0.25:
            blocks.append({"type": "text", "text": text.passage(rng, "prose", 3)})
        use = {"type": "tool_use", "id": tool_use_id, "name": call.name, "input": call.input}
        records = self._reply([*blocks, use], "tool_use")
        if rng.random() < 0.5:
            data = {"type": "hook_progress", "hookName": f"PreToolUse:{call.name}"}
            records += self._record("progress", data=data, toolUseID=tool_use_id)
        result = {"tool_use_id": tool_use_id, "type": "tool_result", "content": call.shown}
        return records + self._user([result], toolUseResult=call.response)

    def ending(self) -> bytes:
        records = self._reply([{"type": "text", "text": LAST_WORDS}], "end_turn")
        if self.is_subagent:
            return records
        records += self._record("system", subtype="turn_duration", durationMs=41_250)
        # Real transcripts have many short records with no uuid.
        mode = {"type": "permission-mode", "permissionMode": "default", "sessionId": self.id}
        leaf = {"type": "last-prompt", "leafUuid": self._last_uuid, "sessionId": self.id}
        return records + json_line(mode) + json_line(leaf)

    def _screenshot(self) -> bytes:
        source = {"type": "base64", "media_type": "image/png", "data": self._base64(200_000)}
        return self._user([{"type": "image", "source": source}])

    def _base64(self, usual_bytes: int) -> str:
        size = int(usual_bytes * self.rng.uniform(0.5, 1.5))
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def _user(self, content: object, **fields: object) -> bytes:
        message = {"role": "user", "content": content}
        return self._record("user", promptId=self.prompt_id, message=message, **fields)

    def _reply(self, blocks: list[Mapping[str, object]], stop_reason: str) -> bytes:
        """One record per block, all with the same message id and usage, as the client has it."""
        rng = self.rng
        message = {
            "id": f"msg_{rng.randbytes(12).hex()}",
            "type": "message",
            "role": "assistant",
            "model": "claude-opus-5-5",
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {
                "input_tokens": rng.randrange(1, 200),
                "cache_creation_input_tokens": rng.randrange(5_000),
                "cache_read_input_tokens": rng.randrange(150_000),
                "output_tokens": rng.randrange(20, 1_500),
                "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard",
                "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
            },
        }
        request = f"req_{rng.randbytes(12).hex()}"
        return b"".join(
            self._record("assistant", message={**message, "content": [block]}, requestId=request)
            for block in blocks
        )

    def _record(self, kind: str, **fields: object) -> bytes:
        parent_uuid, self._last_uuid = self._last_uuid, new_uuid(self.rng)
        self._time += timedelta(seconds=self.rng.uniform(0.01, 3))
        return json_line(
            {
                "parentUuid": parent_uuid,
                "isSidechain": self.is_subagent,
                **({"agentId": self.id} if self.is_subagent else {}),
                "type": kind,
                **fields,
                "uuid": self._last_uuid,
                "timestamp": timestamp(self._time),
                "userType": "external",
                "entrypoint": "cli",
                "cwd": str(self.project.root),
                "sessionId": self.session_id,
                "version": "2.1.328",
                "gitBranch": "main",
            }
        )
