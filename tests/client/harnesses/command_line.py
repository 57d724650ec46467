"""The command line, and the start of a client, in the harnesses for Codex, Gemini CLI, Copilot CLI and OpenCode."""

import argparse
import ctypes
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Drive = Callable[[str, Path, Path, Json, float], Json]
"""Plays a script, given the client, the project, the state folder, the script and the timeout."""

SIOCSIFFLAGS, UP_AND_RUNNING = 0x8914, 0x41
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


def isolate_network() -> None:
    """Restart in a network namespace with only loopback. There is no way to run without one."""
    if "DRIVE_IN_NAMESPACE" not in os.environ:
        flags = ["--net"] if os.geteuid() == 0 else ["--net", "--map-current-user", "--keep-caps"]
        env = {"PATH": os.environ["PATH"], "DRIVE_IN_NAMESPACE": "1"}
        os.execvpe("unshare", ["unshare", *flags, sys.executable, *sys.argv], env)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise OSError("the network namespace has more than loopback")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    # The clients' sandboxes refuse inherited capabilities.
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)


def load_script(path: Path, project: Path) -> Json:
    text = path.read_text(encoding="utf-8").replace("{{project}}", json.dumps(str(project))[1:-1])
    script = json.loads(text)
    return {"turns": script} if isinstance(script, list) else script


def run_client(
    argv: list[str], project: Path, env: dict[str, str], stdout: Path, timeout: float
) -> tuple[int, bool]:
    """Return its exit code, and whether it timed out. Its stderr goes into a file beside `stdout`."""
    with stdout.open("w") as out, stdout.with_name("stderr").open("w") as err:
        process = subprocess.Popen(
            argv,
            cwd=project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    timed_out = False
    try:
        process.wait(timeout)
    except subprocess.TimeoutExpired:
        timed_out = True
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    return process.wait(), timed_out


def main(name: str, description: str | None, drive: Drive) -> int:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("script", type=Path)
    parser.add_argument("--client", default=name, help=f"the executable (default: {name}, on PATH)")
    parser.add_argument(
        "--project", type=Path, required=True, help="scratch project; created if missing"
    )
    parser.add_argument(
        "--state", type=Path, help="kept directory for HOME and the logs (default: temporary)"
    )
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS")
    args = parser.parse_args()
    try:
        isolate_network()
        if not (client := shutil.which(args.client)):
            raise OSError(f"{args.client} is not an executable")
        project = args.project.resolve()
        script = load_script(args.script, project)
        state = (args.state or Path(tempfile.mkdtemp(prefix=f"drive-{name}-"))).resolve()
        result = drive(os.path.abspath(client), project, state, script, args.timeout)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(json.dumps(result, indent=2))
    return 1 if result["timed_out"] or result.get("failed_expectations") else 0
