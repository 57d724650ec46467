"""Runs many sessions at once, with kills and a full disk, and checks what was stored.

The seed fixes what each session writes and sends, and which hooks are aimed at. How the sessions
interleave is up to the scheduler.
"""

import argparse
import shutil
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, mkdtemp
from threading import Event

from workload.commands import Failure, hookhost_binary
from workload.project import Project

from . import audit, tmpfs, turns, work
from .ballast import Ballast
from .session import Session

# About three times what a run stores, so that only the ballast ever fills the disk.
DISK_BASE_BYTES = 16 << 20
DISK_BYTES_PER_EVENT = 16 << 10
EVENTS_PER_SHARED_TURN = 50
SHOWN_VIOLATIONS = 30


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, metavar="PATH", help="default: a release build")
    add("--events", type=positive, default=10_000, metavar="N", help="default: %(default)s")
    add("--sessions", type=positive, default=8, metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=1, metavar="N", help="default: %(default)s")
    add("--no-small-disk", action="store_true", help="mount nothing, and never fill the disk")
    add("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def play(sessions: list[Session], events: int) -> None:
    share, remainder = divmod(events, len(sessions))
    cancelled = Event()
    with ThreadPoolExecutor(len(sessions)) as pool:
        try:
            plays = [
                pool.submit(session.play, share + (number < remainder), cancelled)
                for number, session in enumerate(sessions)
            ]
            for session_play in plays:
                session_play.result()
        finally:
            cancelled.set()


def soak(project: Project, arguments: argparse.Namespace) -> list[str]:
    """Prints the counts, and returns the violations."""
    project.hookhost("init")
    project.hookhost("init", "--client", "codex")
    work.prepare(project)
    seed, started = arguments.seed, time.monotonic()
    ballast_file = None if arguments.no_small_disk else project.state / "ballast"
    ballast = Ballast(ballast_file, Random(f"{seed} disk"))
    sessions = [Session(project, ballast, seed, number) for number in range(arguments.sessions)]
    play(sessions, arguments.events)
    ballast.retire()
    for session in sessions:
        session.end()

    findings = audit.Findings(Counter({"times the disk was filled": ballast.fills}))
    audit.everything(project, sessions, findings)
    shared = Project(project.binary, project.scratch / "shared-checkout", project.cache)
    counts, violations = turns.play(shared, seed, arguments.events // EVENTS_PER_SHARED_TURN)
    findings.counts.update(counts)
    findings.violations += violations
    faults = ["turns undone or redone", "undos killed"]
    faults += ["hooks killed", "acknowledged invocations", "deletions undone"]
    faults += ["approvals remembered", "events from Codex"]
    faults += ["events on a full disk"] if ballast_file else []
    for name in faults:
        if not findings.counts[name]:
            findings.violations.append(f"there were no {name}; raise --events")

    print(f"Seed {seed}, {len(sessions)} sessions, {time.monotonic() - started:.0f} s")
    for name, count in findings.counts.items():
        print(f"{count:>10,}  {name}")
    return findings.violations


def report(project: Project, violations: list[str]) -> None:
    print(f"{len(violations):>10,}  violations")
    # One fault can repeat on every event, and must not crowd out the others.
    for violation, times in Counter(violations).most_common(SHOWN_VIOLATIONS):
        print(f"- {times} × {violation}")
    if violations:
        # The small disk goes away with this process.
        kept = Path(mkdtemp(prefix="hookhost-soak-failed-"))
        shutil.copytree(project.state, kept / "state")
        shutil.copytree(project.transcripts, kept / "transcripts")
        print(f"The stored files and the transcripts are kept in {kept}")


def main() -> int:
    arguments = parse_arguments()
    binary = hookhost_binary(arguments.binary)
    if not (arguments.no_small_disk or arguments.in_namespace):
        again = [sys.executable, "-P", "-m", "soak", *sys.argv[1:]]
        tmpfs.exec_in_namespace([*again, "--binary", str(binary), "--in-namespace"])

    with TemporaryDirectory(prefix="hookhost-soak-") as scratch:
        project = Project(binary, Path(scratch))
        project.state.mkdir(mode=0o700)
        size = DISK_BASE_BYTES + DISK_BYTES_PER_EVENT * arguments.events
        with nullcontext() if arguments.no_small_disk else tmpfs.mounted(project.state, size):
            violations = soak(project, arguments)
            report(project, violations)
    return 1 if violations else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
