"""A git project with its own home, cache and client folder, so that nothing real is touched."""

import hashlib
import os
import re
from pathlib import Path

from . import commands


def transcripts_name(root: Path) -> str:
    """What the client calls the folder in which it keeps a project's transcripts."""
    return re.sub("[^A-Za-z0-9]", "-", str(root))


class Project:
    def __init__(self, binary: Path, scratch: Path, cache: Path | None = None) -> None:
        """Given another project's `cache`, it need not compile the guests again."""
        self.binary = binary
        self.scratch = scratch.resolve()
        self.root = self.scratch / "project"
        self.cache = cache or self.scratch / "cache"
        self.home = self.scratch / "home"
        client = self.home / ".claude"
        digest = hashlib.sha256(bytes(self.root)).hexdigest()[:16]
        self.state = client / "hookhost-state" / f"{self.root.name}-{digest}.claude-state"
        self.transcripts = client / "projects" / transcripts_name(self.root)
        self.snapshots = client / "hookhost" / "snapshots"
        self.env = {
            "PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.cache),
            "CLAUDE_CONFIG_DIR": str(client),
            "CLAUDE_PROJECT_DIR": str(self.root),
        }
        for folder in (self.root, self.cache, self.transcripts, self.state.parent):
            folder.mkdir(parents=True, exist_ok=folder == cache)
        self.run(["git", "init", "--quiet"])

    @property
    def logs(self) -> Path:
        return self.state / "logs"

    @property
    def skill_journal(self) -> Path:
        return self.logs / "skill-journal.jsonl"

    def run(self, command: commands.Command, stdin: bytes = b"") -> bytes:
        return commands.run(command, cwd=self.root, env=self.env, stdin=stdin)

    def hookhost(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        return self.run([self.binary, *arguments], stdin)

    def commit(self, *paths: str) -> None:
        self.run(["git", "add", *paths])
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        self.run(["git", *author, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Start"])

    def archives(self, conversation_id: str = "*") -> list[Path]:
        """The uncompressed archives of one session or subagent, or of all."""
        name = f"*_{conversation_id}.jsonl"
        return [*self.logs.glob(f"main-session/*/{name}"), *self.logs.glob(f"subagent/*/*/{name}")]

    def logged(self, level: str) -> list[str]:
        log = self.logs / "hook-errors.log"
        lines = log.read_text(errors="replace").splitlines() if log.exists() else []
        return [line for line in lines if f"[{level}]" in line]
