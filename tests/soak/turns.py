"""Three sessions work in one checkout and take their turns back, while hooks and undos are killed.

Each session keeps to a folder of its own, so it knows at every moment what that must hold.
"""

import json
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random
from subprocess import PIPE, Popen, TimeoutExpired
from threading import Lock

from workload import payloads
from workload.project import Project
from workload.transcript import Transcript

SESSIONS = 3
HOOK_KILL_RATE = 0.1
UNDO_KILL_RATE = 0.4
PATIENCE_SECONDS = 60

State = dict[str, bytes]


class Worker:
    def __init__(self, project: Project, seed: int, number: int, undoing: Lock) -> None:
        self.counts: Counter[str] = Counter()
        self.violations: list[str] = []
        self._project, self._undoing = project, undoing
        self._rng = Random(f"{seed} turns {number}")
        self._session = Transcript(project, self._rng)
        self._folder = project.root / f"own-{number}"
        self._seconds: dict[str, float] = {}
        self._folder.mkdir()
        for name in "abc":
            (self._folder / name).write_text("committed\n")

    def play(self, turns: int) -> None:
        expected = self._state()
        for _ in range(turns):
            self._expect(expected, "another session's undo")
            self._send(payloads.event(self._session, "UserPromptSubmit", prompt="Go on."))
            before = self._state()
            while self._state() == before or self._rng.random() < 0.6:
                self._call()
            after = self._state()
            self._run("Stop", ["run"], payloads.stop(self._session), HOOK_KILL_RATE)
            if after != before and self._rng.random() < 0.6:
                # `redo` reverses the checkout's last undo, whoever made it.
                with self._undoing:
                    self._take_back(["undo", "--turn", "--session", self._session.id], before)
                    if self._rng.random() < 0.5:
                        self._take_back(["redo"], after)
            expected = self._state()

    def _call(self) -> None:
        rng = self._rng
        path = self._folder / rng.choice(["", "inner/"]) / rng.choice("abcde")
        name, text = path.relative_to(self._project.root), f"{rng.random()}\n"
        deletes = path.exists() and rng.random() < 0.3
        if deletes:
            before = payloads.before_bash(self._session, f"rm {name}")
        elif rng.random() < 0.5:
            before = payloads.before_tool(self._session, "Write", {"file_path": str(path)})
        else:
            before = payloads.before_bash(self._session, f"./generate > {name}")
        self._send(before)
        if deletes:
            path.unlink()
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        self._run("PostToolUse", ["run"], payloads.after_tool(before), HOOK_KILL_RATE)

    def _send(self, payload: bytes) -> None:
        """A call whose hook was killed is unknown to the timeline, so the event is sent again."""
        while not self._run(
            json.loads(payload)["hook_event_name"], ["run"], payload, HOOK_KILL_RATE
        ):
            pass

    def _take_back(self, command: list[str], wanted: State) -> None:
        finished = self._count_finished()
        while not self._run(command[0], [*command, "--yes"], b"", UNDO_KILL_RATE):
            # If the undo had noted its end before it was killed, a rerun would go further back.
            if self._count_finished() > finished:
                break
        self._expect(wanted, f"`{' '.join(command[:2])}`")
        self.counts["turns undone or redone"] += 1

    def _count_finished(self) -> int:
        [log] = self._project.snapshots.glob("timelines/*/worktrees/*/log.jsonl")
        return log.read_bytes().count(b'{"undone":')

    def _run(self, kind: str, arguments: list[str], stdin: bytes, kill_rate: float) -> bool:
        """False if the process was killed."""
        project, started = self._project, time.monotonic()
        is_aimed_at = self._rng.random() < kill_rate
        moment = self._rng.random() * self._seconds.get(kind, 0.005)
        command = [str(project.binary), *arguments]
        with Popen(
            command, cwd=project.root, env=project.env, stdin=PIPE, stdout=PIPE, stderr=PIPE
        ) as process:
            try:
                said = process.communicate(stdin, moment if is_aimed_at else PATIENCE_SECONDS)
            except TimeoutExpired:
                process.kill()
                said = process.communicate()
        if is_aimed_at and process.returncode == -signal.SIGKILL:
            self.counts["hooks killed" if stdin else "undos killed"] += 1
            return False
        self._seconds[kind] = time.monotonic() - started
        if process.returncode != 0:
            self.violations.append(f"{kind} exited with {process.returncode}: {said!r:.600}")
        return True

    def _state(self) -> State:
        paths = self._folder.rglob("*")
        return {str(path): path.read_bytes() if path.is_file() else b"folder" for path in paths}

    def _expect(self, wanted: State, cause: str) -> None:
        if wrong := sorted({path for path, _ in self._state().items() ^ wanted.items()}):
            self.violations.append(f"after {cause}, these are wrong: {wrong[:3]}")


def play(project: Project, seed: int, turns: int) -> tuple[Counter[str], list[str]]:
    """Returns the counts and the violations. `turns` is for each session."""
    project.hookhost("init", "--preset", "guards")
    undoing = Lock()
    workers = [Worker(project, seed, number, undoing) for number in range(SESSIONS)]
    project.commit(".")
    with ThreadPoolExecutor(SESSIONS) as pool:
        list(pool.map(lambda worker: worker.play(turns), workers))
    violations = [violation for worker in workers for violation in worker.violations]
    return sum((worker.counts for worker in workers), Counter()), violations + project.logged(
        "ERROR"
    )
