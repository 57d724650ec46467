#!/usr/bin/env python3
"""Fails if the files of a crate import each other in a circle. Cargo checks that between crates."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
ROOT = Path(__file__).resolve().parents[2]
USE = re.compile(r"^(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)


def flatten(tree: str) -> list[str]:
    """The paths of a `use` tree: `a::{b, c}` has `a::b` and `a::c`."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if group is None:
        return [path.split()[0] for path in tree.split(",") if path.strip()]
    paths = ",".join(group[1] + path for path in flatten(group[2]))
    return flatten(tree[: group.start()] + paths + tree[group.end() :])


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in source.rglob("*.rs"):
            module = file.relative_to(source).with_suffix("").parts
            module = module[:-1] if module[-1] in ("mod", "lib", "main") else module
            code = file.read_text().split("#[cfg(test)]\nmod tests")[0]
            self.code[module] = re.sub(r"//.*", "", code)
        self.reexports = {
            (*module, target[-1]): target
            for module, code in self.code.items()
            for use in USE.finditer(code)
            for path in flatten(use[2])
            if use[1] and (target := self.absolute(module, path))
        }

    def absolute(self, module: Module, path: str) -> Module | None:
        """None for a path into another crate."""
        first, *rest = path.split("::")
        if first == "crate":
            return tuple(rest)
        if first == "super":
            return self.absolute(
                module[:-1], "::".join(rest if rest[0] == "super" else ["self", *rest])
            )
        if first == "self":
            return (*module, *rest)
        return (*module, first, *rest) if (*module, first) in self.code else None

    def file_of(self, item: Module) -> Module:
        """The module that defines an item, behind any re-export."""
        if item in self.code:
            return item
        return self.file_of(self.reexports.get(item, item[:-1]))

    def imports(self, module: Module) -> Iterator[Module]:
        code = self.code[module]
        used = [path for use in USE.finditer(code) if not use[1] for path in flatten(use[2])]
        for path in used + re.findall(r"(?<![\w:])\w+(?:::\w+)+", USE.sub("", code)):
            if (item := self.absolute(module, path)) is not None and self.file_of(item) != module:
                yield self.file_of(item)


def main() -> int:
    patterns = [
        "host/cli",
        "host/*/src",
        "guests/sdk/src",
        "guests/builtin/*/src",
        "guests/libs/*/src",
    ]
    failed = False
    for source in (folder for pattern in patterns for folder in ROOT.glob(pattern)):
        crate = Crate(source)
        try:
            graphlib.TopologicalSorter({it: set(crate.imports(it)) for it in crate.code}).prepare()
        except graphlib.CycleError as error:
            circle = " <- ".join("::".join(("crate", *module)) for module in error.args[1])
            print(
                f"{source.relative_to(ROOT)}: {circle}. Move what they share into a file of its own."
            )
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
