"""The user's unsaved work, which the sessions delete, and the check that it all comes back."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from workload.commands import Failure
from workload.project import Project

LOSS_NOTICE = re.compile(rb"destroyed unsaved work")
FAILED_CHECKPOINT = re.compile(rb"No checkpoint|no copy of it could be made")


@dataclass(frozen=True)
class Promise:
    """hookhost let this file's deletion through with no question, so it must have a copy."""

    path: Path
    content: str


def prepare(project: Project) -> None:
    """Gives the project a commit and a change, and puts the timeline on the disk that fills up."""
    tracked = project.root / "tracked.txt"
    tracked.write_text("committed\n")
    project.commit(tracked.name)
    tracked.write_text("unsaved, so that a hard reset is denied\n")
    (project.state / "snapshots").mkdir(mode=0o700)
    project.snapshots.parent.mkdir(mode=0o700, exist_ok=True)
    project.snapshots.symlink_to(project.state / "snapshots")


def broken_objects(project: Project) -> list[str]:
    """No kill and no full disk may leave an object that is cut short."""
    broken = []
    for path in project.snapshots.glob(f"timelines/*/objects/{'?' * 40}"):
        content = path.read_bytes()
        if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() != path.name:
            broken.append(f"the object {path.name} is not whole")
    return broken


def broken_promises(project: Project, promises: list[Promise]) -> list[str]:
    if not promises:
        return []
    try:
        project.hookhost("undo", *(promise.path.name for promise in promises), "--yes")
        wrong = [promise for promise in promises if promise.path.read_text() != promise.content]
    except (Failure, OSError) as failure:
        return [f"{failure!s:.2000}"]
    return [f"{promise.path.name} came back with other content" for promise in wrong]
