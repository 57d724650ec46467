"""One session's script: what it writes to its transcripts, and the events that it sends."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random
from threading import Event

from workload import payloads, text, tool_calls
from workload.fake_secrets import sentence_with_secret
from workload.project import Project
from workload.transcript import Transcript

from .ballast import Ballast
from .client import FORCE_PUSH, Client
from .work import Promise

SKILLS = ["review", "release-notes", "deploy", "acme:audit"]


@dataclass(frozen=True)
class Step:
    payload: bytes
    invocation: str | None = None
    """The label of the skill invocation that the event reports. It starts the arguments."""
    client: str = "claude"


class Session:
    def __init__(self, project: Project, ballast: Ballast, seed: int, number: int) -> None:
        self._number = number
        self._rng = Random(f"{seed} script {number}")
        self._main = Transcript(project, self._rng)
        self._unwritten: dict[Transcript, bytes] = {}
        self.client = Client(project, ballast, Random(f"{seed} kills {number}"))
        self.transcripts = [self._main]
        self.invocations: dict[str, bool] = {}
        """By label, whether it was acknowledged."""
        self.secrets = 0
        self._pushes = 0
        self._deletions = 0
        self._was_acknowledged = False
        self.promises: list[Promise] = []

    def play(self, events: int, cancelled: Event) -> None:
        for step in islice(self._script(), events):
            if cancelled.is_set():
                return
            self._was_acknowledged = self.client.send(step.payload, client=step.client)
            if step.invocation:
                self.invocations[step.invocation] |= self._was_acknowledged

    def end(self) -> None:
        for transcript in list(self._unwritten):
            self._finish_writing(transcript)
        self.client.send(payloads.event(self._main, "SessionEnd", reason="other"), may_kill=False)

    def _script(self) -> Iterator[Step]:
        main, rng = self._main, self._rng
        yield Step(payloads.event(main, "SessionStart", source="startup"))
        while True:
            words = self._words()
            prompt = main.prompt(words)
            yield Step(payloads.event(main, "UserPromptSubmit", prompt=words))
            self._finish_writing(main)
            main.append(prompt)
            if rng.random() < 0.3:
                yield from self._skill(main, is_typed=True)
            yield from self._work(main)
            if rng.random() < 0.5:
                yield from self._delete_notes()
            if rng.random() < 0.3:
                yield from self._approve_push()
            if rng.random() < 0.2:
                yield from self._subagent()
            yield from self._stop(main)
            if rng.random() < 0.03:
                self._finish_writing(main)
                yield Step(payloads.event(main, "SessionEnd", reason="other"))
                yield Step(payloads.event(main, "SessionStart", source="resume"))

    def _work(self, transcript: Transcript) -> Iterator[Step]:
        rng = self._rng
        for _ in range(rng.randint(1, 5)):
            roll = rng.random()
            if roll < 0.45:
                yield from self._skill(transcript, is_typed=False)
                continue
            if roll < 0.5:
                call = tool_calls.bash(payloads.DESTRUCTIVE_COMMAND, "Denied by a hook.")
            elif roll < 0.65:
                call = tool_calls.bash("./scripts/show-setup", self._words())
            else:
                call = tool_calls.any_call(rng, transcript.project.root)
            before = payloads.before_tool(transcript, call.name, call.input)
            yield self._from_either_client(before) if call.name == "Bash" else Step(before)
            transcript.append(transcript.call(call))

    def _delete_notes(self) -> Iterator[Step]:
        self._deletions += 1
        notes = self._main.project.root / f"notes-{self._number}-{self._deletions}.md"
        content = f"{self._rng.random()}\n"
        notes.write_text(content)
        before = self._from_either_client(payloads.before_bash(self._main, f"rm {notes.name}"))
        yield before
        if self.client.has_answered and b"permissionDecision" not in self.client.last_answer:
            notes.unlink()
            self.promises.append(Promise(notes, content))
            yield Step(payloads.after_tool(before.payload), client=before.client)

    def _from_either_client(self, payload: bytes) -> Step:
        if self._rng.random() < 0.5:
            return Step(payloads.from_codex(payload), client="codex")
        return Step(payload)

    def _approve_push(self) -> Iterator[Step]:
        """All sessions push the same branches, and each must approve them for itself."""
        self._pushes += 1
        push = f"{FORCE_PUSH} topic-{self._pushes}"
        asking = payloads.before_bash(self._main, push)
        yield Step(asking)
        if not self._was_acknowledged:
            return
        self._expect_question(True, f"`{push}` did not ask")
        is_approved = self._rng.random() < 0.7
        if is_approved:
            yield Step(payloads.after_tool(asking))
        if self._was_acknowledged:
            yield Step(payloads.before_bash(self._main, push))
        if self._was_acknowledged:
            self.client.counts["approvals remembered"] += is_approved
            self._expect_question(not is_approved, f"`{push}`, approved: {is_approved}")

    def _expect_question(self, is_expected: bool, complaint: str) -> None:
        answer = self.client.last_answer
        if (b'"ask"' in answer) != is_expected:
            self.client.violations.append(f"{complaint}; got {answer[:300]!r}")

    def _skill(self, transcript: Transcript, is_typed: bool) -> Iterator[Step]:
        rng = self._rng
        label = f"case-{self._number}-{len(self.invocations)}"
        skill, arguments = rng.choice(SKILLS), f"{label} {self._words()}"
        self.invocations[label] = False
        if is_typed:
            payload = payloads.typed_skill(transcript, skill, arguments)
        else:
            call = tool_calls.ToolCall("Skill", {"skill": skill, "args": arguments}, "Loaded.", {})
            transcript.append(transcript.call(call))
            report = payloads.failed_skill if rng.random() < 0.1 else payloads.called_skill
            payload = report(transcript, skill, arguments)
        # A hook that is registered twice gets each event twice.
        for _ in range(2 if rng.random() < 0.1 else 1):
            yield Step(payload, label)

    def _subagent(self) -> Iterator[Step]:
        agent = Transcript(self._main.project, self._rng, parent=self._main)
        self.transcripts.append(agent)
        agent.append(agent.prompt(self._words()))
        meta = {"agentType": payloads.AGENT_TYPE, "description": "Review the change"}
        agent.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        yield Step(payloads.event(agent, "SubagentStart"))
        yield from self._work(agent)
        yield from self._stop(agent)
        self._finish_writing(agent)

    def _stop(self, transcript: Transcript) -> Iterator[Step]:
        """The client often sends Stop before its last write is complete."""
        rng = self._rng
        last_call = tool_calls.bash("./scripts/show-setup", self._words())
        records = transcript.call(last_call) + transcript.ending()
        cut = rng.randrange(len(records)) if rng.random() < 0.3 else len(records)
        transcript.append(records[:cut])
        self._unwritten[transcript] = records[cut:]
        yield Step(payloads.stop(transcript))

    def _finish_writing(self, transcript: Transcript) -> None:
        if rest := self._unwritten.pop(transcript, b""):
            transcript.append(rest)

    def _words(self) -> str:
        if self._rng.random() < 0.3:
            self.secrets += 1
            return sentence_with_secret(self._rng)
        return f"look at the {self._rng.choice(text.NOUNS)} module"
