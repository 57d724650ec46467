"""Finds the programs that the benchmark needs, and installs the two that it pins."""

import os
import shutil
import sys
from pathlib import Path

from workload.commands import Command, program, run

HYPERFINE_VERSION = "1.20.0"
SAFETY_NET_VERSION = "2.4.5"


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HOOKHOST_TOOLS") or cache / "hookhost-dev").absolute()


def hyperfine() -> Path:
    """One that has `--input`, which came in 1.16."""
    installed = shutil.which("hyperfine")
    if installed and b"--input" in run([installed, "--help"]):
        return Path(installed).absolute()
    prefix = folder() / f"hyperfine-{HYPERFINE_VERSION}"
    path = prefix / "bin/hyperfine"
    if not path.exists():
        print(f"Installing hyperfine {HYPERFINE_VERSION} with micromamba", file=sys.stderr)
        options = ["--quiet", "--yes", "--prefix", str(prefix), "--channel", "conda-forge"]
        run([program("micromamba"), "create", *options, f"hyperfine={HYPERFINE_VERSION}"])
    return path


def safety_net() -> Path:
    """The script of cc-safety-net, for Node to run."""
    prefix = folder() / f"cc-safety-net-{SAFETY_NET_VERSION}"
    path = prefix / "node_modules/.bin/cc-safety-net"
    if not path.exists():
        print(f"Installing cc-safety-net {SAFETY_NET_VERSION} with npm", file=sys.stderr)
        options = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefix", str(prefix)]
        run([program("npm"), "install", *options, f"cc-safety-net@{SAFETY_NET_VERSION}"])
    return path


def node() -> Path:
    """The real executable, since a version manager's shim would slow the baseline down."""
    return Path(run([program("node"), "--print", "process.execPath"]).decode().strip())


def python(script: Path) -> Command:
    """Without `site`, since start-up code of installed packages would slow the baseline down."""
    return [sys.executable, "-S", script]
