"""Lets tests that run as root start the client as a user with no privileges."""

import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

NAME = "nobody"


def identity():
    """The arguments of `subprocess.run` that drop root."""
    user = pwd.getpwnam(NAME)
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def give(folder):
    user = pwd.getpwnam(NAME)
    for path in (folder, *folder.rglob("*")):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)


def readable_copies(programs, folder):
    """The originals may be in root's home, which is closed to other users."""
    copies = [Path(shutil.copy(program, folder)) for program in programs]
    for path in (folder, *copies):
        path.chmod(0o755)
    return copies


def python():
    """An interpreter cannot be copied alone, so this looks for one that the user can start."""
    probe = "import sys; sys.exit(sys.version_info < (3, 11))"
    for candidate in (sys.executable, *(Path(folder, "python3") for folder in os.get_exec_path())):
        try:
            subprocess.run(
                [candidate, "-c", probe], env={}, capture_output=True, check=True, **identity()
            )
        except (OSError, subprocess.CalledProcessError):
            continue
        return candidate
    raise RuntimeError(f"PATH has no Python 3.11 or later that the user {NAME} can run")
