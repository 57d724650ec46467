"""The user's unsaved work, which the sessions delete, and the check that it all comes back."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from workload.commands import Failure
from workload.project import Project

PROMISE = re.compile(rb"`hookhost undo (\w+)` brings it back")
FAILED_SNAPSHOT = re.compile(rb"[Nn]o snapshot")


@dataclass(frozen=True)
class Promise:
    """hookhost let a deletion through, and said that this snapshot has the file."""

    snapshot: str
    path: Path
    content: str


def prepare(project: Project) -> None:
    """Gives the project a commit and a change, and puts the snapshots on the disk that fills up."""
    tracked = project.root / "tracked.txt"
    tracked.write_text("committed\n")
    project.commit(tracked.name)
    tracked.write_text("unsaved, so that a hard reset is denied\n")
    (project.state / "snapshots").mkdir(mode=0o700)
    project.snapshots.parent.mkdir(mode=0o700, exist_ok=True)
    project.snapshots.symlink_to(project.state / "snapshots")


def broken_snapshots(project: Project) -> list[str]:
    """No kill and no full disk may leave a manifest that is cut short, or lacks an object."""
    broken = []
    for manifest in project.snapshots.glob("projects/*/*"):
        try:
            for file in json.loads(manifest.read_bytes())["files"]:
                content = (project.snapshots / "objects" / file["sha256"]).read_bytes()
                if hashlib.sha256(content).hexdigest() != file["sha256"]:
                    broken.append(f"{manifest.name} has a damaged copy of {file['path']}")
        except (OSError, ValueError) as error:
            broken.append(f"{manifest.name} is not whole: {error!r}")
    return broken


def broken_promises(project: Project, promises: list[Promise]) -> list[str]:
    broken = []
    for promise in promises:
        promise.path.unlink(missing_ok=True)
        try:
            project.hookhost("undo", promise.snapshot, "--yes")
            if promise.path.read_text() != promise.content:
                broken.append(f"snapshot {promise.snapshot} has another {promise.path.name}")
        except (Failure, OSError) as failure:
            broken.append(str(failure))
    return broken
