"""Times hookhost beside its baselines, and prints Markdown tables.

A missed target is a result. The exit status is 1 only when a case could not be measured, or did
not do its work.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from workload.commands import Failure, hookhost_binary

from . import report, tools
from .groups import (
    archive,
    clients,
    costs,
    events,
    growth,
    languages,
    loss,
    masking,
    policy,
    programs,
    release,
    replay,
    sanitize,
    skills,
    timeline,
)
from .measure import measure
from .setting import Setting
from .targets import Row

GROUPS: dict[str, tuple[str, Callable[[Setting], list[Row]]]] = {
    "events": (events.TITLE, events.rows),
    "release": (release.TITLE, release.rows),
    "clients": (clients.TITLE, clients.rows),
    "loss": (loss.TITLE, loss.rows),
    "timeline": (timeline.TITLE, timeline.rows),
    "policy": (policy.TITLE, policy.rows),
    "programs": (programs.TITLE, programs.rows),
    "replay": (replay.TITLE, replay.rows),
    "costs": (costs.TITLE, costs.rows),
    "archive": (archive.TITLE, archive.rows),
    "skills": (skills.TITLE, skills.rows),
    "masking": (masking.TITLE, masking.rows),
    "sanitize": (sanitize.TITLE, sanitize.rows),
    "growth": (growth.TITLE, growth.rows),
    "languages": (languages.TITLE, languages.rows),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--binary", type=Path, metavar="PATH", help="default: a release build")
    parser.add_argument(
        "--only", nargs="+", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS)
    )
    parser.add_argument(
        "--against", type=Path, metavar="PATH", help="an earlier release, to time beside this one"
    )
    parser.add_argument("--quick", action="store_true", help="fewer runs, on smaller data")
    return parser.parse_args()


def run_group(name: str, binary: Path, hyperfine: Path, quick: bool, earlier: Path | None) -> bool:
    title, set_up = GROUPS[name]
    print(f"\n### {title}\n", flush=True)
    with TemporaryDirectory(prefix="hookhost-bench-") as scratch:
        setting = Setting(binary, Path(scratch), quick, earlier)
        try:
            rows = set_up(setting)
            results = measure([row.case for row in rows], hyperfine, quick)
        except Failure as failure:
            print(f"Failed: {failure}", flush=True)
            return False
    parts = [report.table(rows, results)] if rows else []
    print("\n\n".join(parts + setting.notes), flush=True)
    return True


def main() -> int:
    arguments = parse_arguments()
    binary, hyperfine = hookhost_binary(arguments.binary), tools.hyperfine()
    print(report.heading(binary, hyperfine, arguments.quick))
    names = arguments.only or GROUPS
    earlier = arguments.against and arguments.against.resolve()
    passed = [run_group(name, binary, hyperfine, arguments.quick, earlier) for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
