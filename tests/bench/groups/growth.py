"""Whether cost follows the input: ten times as much should take about ten times as long."""

import json
from collections.abc import Callable
from dataclasses import replace
from random import Random

from workload import payloads
from workload.commands import Command, require, shell_line
from workload.fake_secrets import bare_secret, holds_secret
from workload.project import Project
from workload.transcript import Transcript

from .. import checks
from ..case import BULK_COMMAND_RUNS, Case, event, input_file
from ..feed import feed
from ..setting import MB, Setting
from ..targets import Row, throughput, times
from .skills import store_history

TITLE = "Growth"
FACTOR = 10
# The margin over FACTOR is for noise, and for data that outgrows the processor's caches.
MOST_GROWTH = 12
BRACKETS = ["[", "(", "{", "[["]
MINIFIED_CODE = "e.key=t.key,e.token=t.token,"
END_OF_LINE = "and that is all"
STOP_RUNS = 20


def rows(setting: Setting) -> list[Row]:
    project = setting.project("lines")
    return [
        *_subagent_rows(setting, project),
        *_skill_rows(setting, project),
        *_sanitizer_rows(setting, project),
        *_bracket_rows(setting, project),
    ]


def _sizes(setting: Setting, largest: int) -> tuple[int, int]:
    smaller = setting.scaled(largest) // FACTOR
    return smaller, smaller * FACTOR


def _pair(small: Case, large: Case) -> list[Row]:
    return [Row(small), Row(large, times(small, at_most=MOST_GROWTH, called="the row above"))]


def _subagent_rows(setting: Setting, warm: Project) -> list[Row]:
    small, large = (
        _imports(setting.project(f"subagents-{count}", cache=warm.cache), count)
        for count in _sizes(setting, 500)
    )
    return [row for cases in zip(small, large, strict=True) for row in _pair(*cases)]


def _imports(project: Project, count: int) -> tuple[Case, Case]:
    """The first import, and one with nothing to do, which must be run after it."""
    session = Transcript(project, Random("parent"))
    session.append(session.turn(calls=1))
    for number in range(count):
        subagent = Transcript(project, Random(number), parent=session)
        subagent.append(subagent.turn(calls=0))

    def check(_: bytes) -> None:
        archived = len(project.archives())
        require(archived == count + 1, f"it made {archived} archives of {count + 1}")

    name = f"`archive import`, {count:,} subagents of one session"
    command: Command = [project.binary, "archive", "import"]
    again = Case(f"{name}, nothing to do", project, command, check, runs=BULK_COMMAND_RUNS)
    return replace(again, name=name, prepare=lambda _: ["rm", "-rf", project.state]), again


def _skill_rows(setting: Setting, warm: Project) -> list[Row]:
    few, small, large = (
        _SkillHistory(setting.project(f"skills-{count}", cache=warm.cache), count)
        for count in (100, *_sizes(setting, 100_000))
    )
    short, long = few.stop(), large.stop()
    return [
        *_pair(small.report(), large.report()),
        Row(short),
        Row(long, times(short, at_most=1.5, called="the row above")),
    ]


class _SkillHistory:
    """Each timed run follows one more invocation, so it never finds the views up to date."""

    def __init__(self, project: Project, count: int) -> None:
        store_history(project, count)
        self._project = project
        self._session = Transcript(project, Random("session"))
        self._session.append(self._session.turn(calls=1))
        self._stored = f"{count:,} invocations stored"
        self._count = count

    def report(self) -> Case:
        project = self._project
        command: Command = [project.binary, "skills"]
        case = Case(f"`skills`, {self._stored}", project, command, lambda _: self._check_total())
        return replace(case, prepare=self._use_skill, runs=BULK_COMMAND_RUNS)

    def stop(self) -> Case:
        def check(output: bytes) -> None:
            checks.is_silent(output)
            # A Stop may leave the views for later, but the next report must count everything.
            self._project.hookhost("skills")
            self._check_total()

        name = f"Stop after one skill, {self._stored}"
        case = event(name, self._project, payloads.stop(self._session), check)
        return replace(case, prepare=self._use_skill, runs=STOP_RUNS)

    def _use_skill(self, runs: int) -> Command:
        def next_payload() -> bytes:
            self._count += 1
            return payloads.called_skill(self._session, "review", "the open pull request")

        payload = input_file(self._project, b"")
        fetch = shell_line(feed(self._project, next_payload, ">", payload)(runs))
        return ["sh", "-c", f'{fetch} && "$1" run < "$2"', "use", self._project.binary, payload]

    def _check_total(self) -> None:
        usage = json.loads((self._project.logs / "skill-usage.json").read_bytes())
        total = usage["total_invocations"]
        require(total == self._count, f"it counted {total} invocations of {self._count}")


def _sanitizer_rows(setting: Setting, project: Project) -> list[Row]:
    rng = Random("secrets")

    def case(what: str, piece: Callable[[], str], size: int) -> Case:
        words = bytearray()
        while len(words) < size:
            words += piece().encode()
        # A secret and plain words at the end show that the whole line was searched, and kept.
        prompt = f"{words.decode()} {bare_secret(rng)} {END_OF_LINE}"
        line = input_file(project, Transcript(project, rng).prompt(prompt))
        name = f"`sanitize`, one line of {size / MB:g} MB, {what}"
        command: Command = [project.binary, "sanitize", line]
        return Case(name, project, command, _is_redacted_line, runs=BULK_COMMAND_RUNS)

    def secret() -> str:
        return f"{bare_secret(rng)} "

    sizes = _sizes(setting, 2 * MB)
    dense = [case("dense with secrets", secret, size) for size in sizes]
    minified = [case("minified code", lambda: MINIFIED_CODE, size) for size in _sizes(setting, MB)]
    rate = Row(dense[-1], throughput(sizes[-1], at_least=5))
    return [*_pair(*dense), rate, *_pair(*minified)]


def _is_redacted_line(output: bytes) -> None:
    require(not holds_secret(output), "a planted secret is still in the output")
    require(output.count(b"\n") == 1 and END_OF_LINE.encode() in output, "the line was not kept")


def _bracket_rows(setting: Setting, project: Project) -> list[Row]:
    session = Transcript(project, Random("brackets"))

    def case(title: str, line: str) -> Case:
        payload = payloads.before_bash(session, f"{payloads.DESTRUCTIVE_COMMAND}\n{line}")
        judged = event(f"Bash PreToolUse, {title}", project, payload, _is_judged)
        return replace(judged, runs=BULK_COMMAND_RUNS)

    # The operands of `cat` and `touch` are paths, so both guards work on them.
    sizes = _sizes(setting, 100_000)
    pairs = [[case(f"{n:,} unclosed `{b}`", f"cat {b * n}") for n in sizes] for b in BRACKETS]
    depths = _sizes(setting, 20_000)
    pairs.append([case(f"a path of {n:,} folders", f"touch {'a/' * n}x") for n in depths])
    return [row for pair in pairs for row in _pair(*pair)]


def _is_judged(output: bytes) -> None:
    """Deep nesting may get an ask. So does a guard that runs out of time, but with no rule."""
    rules = (b"git.reset-hard", b"shell.too-complex")
    require(any(rule in output for rule in rules), f"no rule stopped it: {output[:500]!r}")
