"""The sanitizer's throughput, beside a program that only parses and prints the same JSON."""

from random import Random

from workload.commands import Command, program, require
from workload.fake_secrets import holds_secret, sentence_with_secret
from workload.transcript import Transcript

from ..case import BULK_COMMAND_RUNS, Case
from ..setting import MB, Setting
from ..targets import Row, faster_than

TITLE = "Sanitizer"


def rows(setting: Setting) -> list[Row]:
    project = setting.project("sanitize")
    size = setting.scaled(50 * MB)
    session = Transcript(project, Random(1))
    session.grow(size)
    session.append(session.turn(calls=0, words=sentence_with_secret(session.rng)))
    lines = session.path.read_bytes().count(b"\n")

    def keeps_lines(output: bytes) -> None:
        printed = output.count(b"\n")
        require(printed == lines, f"it printed {printed} lines of {lines}")

    def hides_secrets(output: bytes) -> None:
        keeps_lines(output)
        require(not holds_secret(output), "a planted secret is still in the output")

    jq: Command = [program("jq"), "-c", ".", session.path]
    sanitize: Command = [project.binary, "sanitize", session.path]
    on = f"on a {size // MB} MB transcript"
    baseline = Case(f"`jq -c .` {on}", project, jq, keeps_lines, runs=BULK_COMMAND_RUNS)
    case = Case(f"`sanitize` {on}", project, sanitize, hides_secrets, runs=BULK_COMMAND_RUNS)
    return [Row(baseline), Row(case, faster_than(baseline, at_least=4), most_mb=32)]
