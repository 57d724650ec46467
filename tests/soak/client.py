"""Sends events as the client does, kills some of the hooks, and judges the others' answers."""

import json
import signal
import time
from collections import Counter
from random import Random
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any

from workload import payloads
from workload.commands import Failure
from workload.project import Project

from .ballast import Ballast
from .work import FAILED_CHECKPOINT, LOSS_NOTICE

KILL_RATE = 0.08
PATIENCE_SECONDS = 60
FORCE_PUSH = "git push --force origin"


class Client:
    """For one thread."""

    def __init__(self, project: Project, ballast: Ballast, rng: Random) -> None:
        self.counts: Counter[str] = Counter()
        self.violations: list[str] = []
        self.last_answer = b""
        self.has_answered = False
        """Whether the last hook exited 0, on a full disk or not."""
        self._project = project
        self._ballast = ballast
        self._rng = rng
        self._last_seconds: dict[str, float] = {}

    def send(self, payload: bytes, *, client: str = "claude", may_kill: bool = True) -> bool:
        """True if the event was acknowledged: the hook exited 0, and the disk had room."""
        event = json.loads(payload)
        name = event["hook_event_name"]
        is_aimed_at = self._rng.random() < KILL_RATE and may_kill
        # Within the time that this kind of event last took, so that any step of it can be hit.
        moment = self._rng.random() * self._last_seconds.get(name, 0.005)

        ticket, started = self._ballast.begin_event(), time.monotonic()
        status, answer, stderr = self._run(payload, client, moment if is_aimed_at else None)
        had_room = self._ballast.had_room(ticket)
        self.last_answer, self.has_answered = answer, status == 0
        self.counts["events"] += 1
        self.counts["events from Codex"] += client == "codex"
        self.counts["events on a full disk"] += not had_room
        if is_aimed_at and status == -signal.SIGKILL:
            self.counts["hooks killed"] += 1
            return False

        self._last_seconds[name] = time.monotonic() - started
        if status != 0:
            self.violations.append(f"{name} exited with {status}: {stderr[-300:]!r}")
        elif expected := _missed_expectation(event, answer, had_room):
            self.violations.append(f"{name} should get {expected}, and got {answer[:300]!r}")
        return status == 0 and had_room

    def _run(
        self, payload: bytes, client: str, kill_after: float | None
    ) -> tuple[int, bytes, bytes]:
        project = self._project
        with Popen(
            [project.binary, "run", *([] if client == "claude" else ["--client", client])],
            cwd=project.root,
            env=project.env,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        ) as hook:
            try:
                timeout = PATIENCE_SECONDS if kill_after is None else kill_after
                answer, stderr = hook.communicate(payload, timeout)
            except TimeoutExpired:
                hook.kill()
                if kill_after is None:
                    raise Failure(f"a hook hung on {payload[:500]!r}") from None
                # It may have finished just before the signal, and then its answer counts.
                answer, stderr = hook.communicate()
            return hook.returncode, answer, stderr


def _missed_expectation(event: dict[str, Any], answer: bytes, had_room: bool) -> str | None:
    """Another hook's death changes no verdict. A full disk changes only those that need a copy."""
    command = event.get("tool_input", {}).get("command", "")
    lacks_copy = not had_room and FAILED_CHECKPOINT.search(answer)
    if command == payloads.DESTRUCTIVE_COMMAND:
        return None if payloads.is_denial(answer) else "a denial"
    if command.startswith(FORCE_PUSH):
        # The session judges these, since it knows what it has approved.
        return None
    warns_of_disk = lacks_copy or (not had_room and b"hookhost doctor" in answer)
    # A loss whose call's end was killed is told at the session's next event.
    tells_of_loss = LOSS_NOTICE.search(answer) and b"permissionDecision" not in answer
    return None if answer == b"" or warns_of_disk or tells_of_loss else "no answer"
