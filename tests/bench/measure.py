"""Times cases with hyperfine, and takes their peak memory from GNU time."""

import json
import math
import os
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workload.commands import Command, Failure, program, require, shell_line

from .case import BULK_COMMAND_RUNS, Case
from .setting import MB

ROUNDS = 5


@dataclass(frozen=True)
class Result:
    median_ms: float
    p95_ms: float
    peak_mb: float


def measure(cases: Sequence[Case], hyperfine: Path, quick: bool) -> dict[Case, Result]:
    # A case with two targets has two rows, and is timed once.
    cases = list(dict.fromkeys(cases))
    for case in cases:
        _check(case)
    # The set-up's data must not be written back during someone's timed fsync.
    os.sync()
    times: dict[Case, list[float]] = {case: [] for case in cases}
    # The cases take turns, so that a change in the machine's load reaches the baselines too.
    rounds = 1 if quick else ROUNDS
    for number in range(1, rounds + 1):
        print(f"Round {number} of {rounds}", file=sys.stderr)
        for case in cases:
            times[case] += _time(case, hyperfine, math.ceil(case.runs / ROUNDS))
    results = {}
    for case in cases:
        # A second check shows that the timed runs left the right state behind.
        peak_mb = _check(case)
        ordered = sorted(times[case])
        p95_ms = ordered[math.ceil(0.95 * len(ordered)) - 1]
        results[case] = Result(statistics.median(ordered), p95_ms, peak_mb)
    return results


def _check(case: Case) -> float:
    """Runs the case once and checks its work. Returns its peak resident memory in MB."""
    project = case.project
    usage = project.scratch / "usage"
    # A child of Python would report Python's own peak, which it inherits through fork.
    timed: Command = [program("time"), "--format=%M", f"--output={usage}", *case.command]
    with _naming(case):
        if case.prepare:
            project.run(case.prepare(1))
        case.check(project.run(timed, case.stdin.read_bytes()))
        errors = project.logged("ERROR")
        require(not errors, "hookhost logged errors:\n" + "\n".join(errors[:5]))
    return int(usage.read_text()) * 1024 / MB


def _time(case: Case, hyperfine: Path, runs: int) -> list[float]:
    warmups = 3 if case.runs > BULK_COMMAND_RUNS else 0
    export = case.project.scratch / "times.json"
    options = [
        "-N",
        "--style=none",
        # As the client does. Also, grep stops at its first match when it writes to /dev/null.
        "--output=pipe",
        f"--input={case.stdin}",
        f"--warmup={warmups}",
        f"--runs={runs}",
        f"--export-json={export}",
    ]
    if case.prepare:
        options.append(f"--prepare={shell_line(case.prepare(warmups + runs))}")
    with _naming(case):
        case.project.run([hyperfine, *options, shell_line(case.command)])
    return [1000 * seconds for seconds in json.loads(export.read_bytes())["results"][0]["times"]]


@contextmanager
def _naming(case: Case) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise Failure(f"{case.name}: {failure}") from failure
