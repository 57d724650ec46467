"""A thin layer over wit/guest.wit.

Other host functions are in the bindings: `from wit_world.imports import files, log`.
Import at the top of a file, because only modules loaded during the build are in the component.
What `print` writes goes to `hook-errors.log`.
"""

import json
import os.path
import sys
import traceback
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import call, host, keyvalue, programs, repo, shell
from wit_world.imports.keyvalue import Scope
from wit_world.imports.notices import notify
from wit_world.imports.programs import Outcome, complaint
from wit_world.imports.shell import Command, Word
from wit_world.imports.types import Effect, EffectKind, Event

__all__ = [
    "Command",
    "Effect",
    "Event",
    "Outcome",
    "Scope",
    "Word",
    "ask",
    "call",
    "commands",
    "complaint",
    "config",
    "context",
    "deny",
    "export_handler",
    "has_subcommand",
    "increment",
    "keyvalue",
    "known",
    "message",
    "notify",
    "option",
    "repo",
    "run_program",
    "runs",
    "shell",
    "written_files",
]


def config() -> dict[str, Any]:
    """The guest's `config` table in the policy."""
    table: dict[str, Any] = json.loads(host.config())
    return table


def commands() -> list[Command]:
    """What this call's shell line would run; nothing for another tool.

    It raises if the line cannot be followed to its end, so that the hook's `on_error` decides.
    """
    line = shell.current()
    if line is None:
        return []
    if isinstance(line, shell.Line_Known):
        return line.value.commands
    raise ValueError("the command cannot be followed to its end")


def known(word: Word) -> str | None:
    """A word's text, if all of it is known before the line runs."""
    return word.value if isinstance(word, shell.Word_Known) else None


def runs(command: Command, program: str) -> bool:
    return known(command.program) == program


def has_subcommand(command: Command, *names: str) -> bool:
    return any(known(word) in names for word in command.subcommands)


def option(command: Command, name: str) -> Word | None:
    """The last value of an option such as `--context`, however it was spelled."""
    return next((given.value for given in reversed(command.options) if name in given.names), None)


def written_files() -> list[str]:
    """The absolute paths of the files that this call writes or edits; none for a shell line."""
    current = call.current()
    if not isinstance(current, call.ToolCall_Files):
        return []
    writes = (call.FileAction.WRITE, call.FileAction.EDIT)
    return list(dict.fromkeys(file.path for file in current.value if file.action in writes))


def run_program(command: list[str], stdin: str = "") -> Outcome:
    """Runs a program that the hook's `run` lists. An exit status other than 0 is no error."""
    return programs.run(command, stdin)


def increment(scope: Scope, key: str) -> int:
    """Adds one to a stored count, which starts at 0, and returns the new count."""
    count = int(keyvalue.get(scope, key) or 0) + 1
    keyvalue.set(scope, key, str(count))
    return count


def deny(reason: str, rule: str | None = None) -> Effect:
    return Effect(EffectKind.DENY, reason, rule)


def ask(reason: str, rule: str | None = None) -> Effect:
    return Effect(EffectKind.ASK, reason, rule)


def context(text: str, rule: str | None = None) -> Effect:
    return Effect(EffectKind.CONTEXT, text, rule)


def message(text: str, rule: str | None = None) -> Effect:
    return Effect(EffectKind.MESSAGE, text, rule)


def export_handler(handle: Callable[[Event], list[Effect]]) -> type[exports.Handler]:
    """Makes the `Handler` export. Whatever `handle` raises becomes the hook's error."""

    class Handler(exports.Handler):
        def handle(self, event: Event) -> list[Effect]:
            try:
                return handle(event)
            except (Exception, SystemExit) as error:
                raise Err(_describe(error)) from error
            finally:
                # The interpreter never exits, so nothing else would flush.
                sys.stdout.flush()

    return Handler


def _describe(error: BaseException) -> str:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    place = f"{os.path.basename(frame.f_code.co_filename)}:{line}"
    if isinstance(error, Err):
        # A host function's error is in `value`: a string, or a record with a message.
        return f"{getattr(error.value, 'message', error.value)} ({place})"
    return f"{type(error).__name__}: {error} ({place})"
