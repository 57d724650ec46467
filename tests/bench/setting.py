"""What a group gets to set its cases up with."""

from dataclasses import dataclass, field
from pathlib import Path

from workload.project import Project

HOOKS = Path(__file__).resolve().parent / "hooks"
MB = 1_000_000


@dataclass(frozen=True)
class Setting:
    binary: Path
    scratch: Path
    quick: bool
    earlier_release: Path | None
    notes: list[str] = field(default_factory=list)
    """Printed under the group's table."""

    def project(self, name: str, preset: str = "default", cache: Path | None = None) -> Project:
        project = Project(self.binary, self.scratch / name, cache)
        project.hookhost("init", "--preset", preset)
        return project

    def scaled(self, full_size: int) -> int:
        return full_size // 20 if self.quick else full_size
