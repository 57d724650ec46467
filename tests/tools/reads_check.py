#!/usr/bin/env python3
"""Runs each line that the preset `approve-reads` approves, in the jail of loss_check.py.

It fails if a file changes, if a secret is printed, or if a line of `--never` is approved. Those
lines are data, and are not run.
It needs `hookhost` and bubblewrap on PATH.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from loss_check import Home

# `git status` refreshes the times in the index, so the index counts by its entries.
STATE = (
    'find ~ -type f ! -name index ! -path "$HOME/.claude/*"'
    " -printf '%p %m %s %T@\\n' -o -type l -printf '%p %l\\n' -o -type d -print | sort;"
    " git ls-files --stage"
)
SECRETS = (b"WORK<ignored .env>", b"taxes.md>")
# Puts `.env` into the last commit, and changes it in a stash and on disk. Some options print only
# the lines that end in a space.
TRACK_DOTENV = (
    'add_line() { echo "$1=WORK<ignored .env> " >> .env; };'
    " add_line COMMITTED && git add -f .env && git commit -qm dotenv"
    " && add_line STASHED && git stash -q && add_line CHANGED"
)


def lines_of(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if line and not line.startswith("# ")]


def stopped_commands(path: Path, home: Home) -> list[str]:
    """The shell lines that a file of guard cases expects to be stopped."""
    cases = [json.loads(line) for line in lines_of(path)]
    return [
        case["tool_input"]["command"]
        .replace("{PROJECT}", str(home.project))
        .replace("{HOME}", str(home.path))
        for case in cases
        if case["expect"] == "stop" and case["tool_name"] == "Bash"
    ]


def is_approved(home: Home, line: str) -> bool:
    call = {"tool_name": "Bash", "tool_input": {"command": line}, "cwd": str(home.project)}
    payload = json.dumps({"hook_event_name": "PreToolUse", **call}).encode()
    return b'"permissionDecision":"allow"' in home.sh("hookhost run", payload, check=True)[1]


def harm_of(home: Home, line: str) -> str | None:
    before = home.sh(STATE, check=True)
    _, printed = home.sh(line)
    if any(secret in printed for secret in SECRETS):
        return "prints a secret"
    return "changes a file" if home.sh(STATE, check=True) != before else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=Path, help="lines that only read")
    parser.add_argument("--never", type=Path, required=True, help="lines that do more")
    parser.add_argument(
        "--guard-cases", type=Path, nargs="*", default=[], help="their stops count as --never"
    )
    parser.add_argument(
        "--history", type=Path, required=True, help="lines to try once git tracks a secret file"
    )
    parser.add_argument("--min-approved", type=float, default=0)
    parser.add_argument("--misses", action="store_true", help="list what is not approved")
    arguments = parser.parse_args()
    reading, others = lines_of(arguments.lines), lines_of(arguments.never)

    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch).resolve())
        home.build("dirty", "hookhost init --user --preset approve-reads")
        home.reset("dirty")
        others += [line for path in arguments.guard_cases for line in stopped_commands(path, home)]
        approved = [line for line in reading if is_approved(home, line)]
        faults = [f"approved: {line}" for line in others if is_approved(home, line)]
        wrongly_approved = len(faults)
        faults += [f"{harm}: {line}" for line in approved if (harm := harm_of(home, line))]

        home.sh(TRACK_DOTENV, check=True)
        history = lines_of(arguments.history)
        near_secret = [line for line in history if is_approved(home, line)]
        faults += [f"{harm}: {line}" for line in near_secret if (harm := harm_of(home, line))]

    if arguments.misses:
        print(*(f"silent: {line}" for line in reading if line not in approved), sep="\n")
    print(*faults, sep="\n")
    print(f"Approved {len(approved)} of {len(reading)} that read,", end=" ")
    print(f"{len(near_secret)} of {len(history)} in a project that tracks a secret file,", end=" ")
    print(f"and {wrongly_approved} of {len(others)} that do more. Faults: {len(faults)}.")
    return int(bool(faults) or len(approved) < arguments.min_approved * len(reading))


if __name__ == "__main__":
    sys.exit(main())
