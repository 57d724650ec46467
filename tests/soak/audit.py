"""Compares what hookhost stored with what the sessions did."""

import gzip
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workload.commands import Failure
from workload.fake_secrets import holds_secret
from workload.project import Project
from workload.transcript import Transcript

from . import work
from .session import Session

Record = dict[str, Any]
JOURNAL_LINE = b'{"timestamp":'


@dataclass
class Findings:
    counts: Counter[str]
    violations: list[str] = field(default_factory=list)


def everything(project: Project, sessions: Sequence[Session], findings: Findings) -> None:
    for session in sessions:
        findings.counts.update(session.client.counts)
        findings.violations += session.client.violations
    # The sources are read before any command has a chance to mend them.
    journal = _check_journal(project, sessions, findings)
    for session in sessions:
        for transcript in session.transcripts:
            _check_archive(transcript, findings)
    promises = [promise for session in sessions for promise in session.promises]
    findings.violations += work.broken_objects(project) + work.broken_promises(project, promises)
    findings.counts["deletions undone"] = len(promises)
    findings.counts["secrets planted"] = sum(session.secrets for session in sessions)
    _check_secrets(project, findings)
    for command in (["skills"], ["archive", "verify"]):
        try:
            project.hookhost(*command)
        except Failure as failure:
            findings.violations.append(str(failure))
    _check_usage(project, journal, findings)
    _check_secrets(project, findings)
    findings.counts["errors that hookhost logged"] = len(project.logged("ERROR"))
    # Nobody edits an archive here, and a run that thinks so reads its whole transcript again.
    edits = [line for line in project.logged("WARNING") if "has been changed" in line]
    findings.violations.extend("an interrupted run was taken for an edit" for _ in edits)


def _check_journal(
    project: Project, sessions: Sequence[Session], findings: Findings
) -> list[Record]:
    # A line that the full disk cut short comes directly before a whole one if two hooks raced.
    text = project.skill_journal.read_bytes().replace(JOURNAL_LINE, b"\n" + JOURNAL_LINE)
    lines = [_parse(line) for line in text.splitlines() if line]
    journal = [record for record in lines if record is not None]
    stored = Counter(str(record.get("context")).partition(" ")[0] for record in journal)
    counts = findings.counts
    for session in sessions:
        for label, acknowledged in session.invocations.items():
            times = stored.pop(label, 0)
            counts["acknowledged invocations"] += acknowledged
            counts["unacknowledged invocations"] += not acknowledged
            counts["of those, stored all the same"] += times > 0 and not acknowledged
            if times > 1 or (acknowledged and times == 0):
                findings.violations.append(f"invocation {label} is in the journal {times} times")
    findings.violations += [f"the journal has {label!r}, which nobody sent" for label in stored]
    counts["torn journal lines"] = len(lines) - len(journal)
    return journal


def _check_usage(project: Project, journal: list[Record], findings: Findings) -> None:
    try:
        usage = json.loads((project.logs / "skill-usage.json").read_bytes())
        total = usage["total_invocations"]
        by_skill = {name: skill["count"] for name, skill in usage["skills"].items()}
    except (OSError, ValueError, KeyError) as error:
        findings.violations.append(f"skill-usage.json cannot be read: {error!r}")
        return
    expected = dict(Counter(record.get("skill") for record in journal))
    if (total, by_skill) != (len(journal), expected):
        findings.violations.append(
            f"skill-usage.json has {total}, {by_skill}; the journal has {len(journal)}, {expected}"
        )


def _check_archive(transcript: Transcript, findings: Findings) -> None:
    written = _line_names(transcript.path)
    if not written:
        return
    findings.counts["transcripts"] += 1
    findings.counts["transcript lines"] += len(written)
    archives = transcript.project.archives(transcript.id)
    if len(archives) != 1:
        findings.violations.append(f"{transcript.path.name} has {len(archives)} archives")
        return
    stored = _line_names(archives[0])
    if stored != written:
        lost, extra = Counter(written) - Counter(stored), Counter(stored) - Counter(written)
        differing = (i for i, (a, b) in enumerate(zip(written, stored, strict=False)) if a != b)
        first = next(differing, min(len(written), len(stored))) + 1
        findings.violations.append(
            f"{archives[0].name} differs from its transcript from line {first} on: "
            f"{lost.total()} lines lost, {extra.total()} too many"
        )


def _check_secrets(project: Project, findings: Findings) -> None:
    for path in project.state.rglob("*"):
        name = str(path.relative_to(project.state))
        data = path.read_bytes() if path.is_file() else b""
        if path.suffix == ".gz":
            data = gzip.decompress(data)
        violation = f"{name} holds a planted secret"
        if holds_secret(name.encode() + data) and violation not in findings.violations:
            findings.violations.append(violation)


def _line_names(path: Path) -> list[str | None]:
    """Each line's uuid, else its type; None for one that is not JSON."""
    return [record.get("uuid", record.get("type")) if record else None for record in _records(path)]


def _records(path: Path) -> list[Record | None]:
    return [_parse(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
