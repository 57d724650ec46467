"""How a case compares with its baseline, and what it should reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .case import Case
from .measure import Result
from .setting import MB


@dataclass(frozen=True)
class Verdict:
    ratio: str = ""
    target: str = ""
    met: bool = True


Results = Mapping[Case, Result]
Comparison = Callable[[float, Results], Verdict]
"""Gets the case's own median in ms, and all results of its group."""


@dataclass(frozen=True)
class Row:
    case: Case
    comparison: Comparison | None = None
    most_mb: int | None = None


def times(baseline: Case, at_most: float | None = None, called: str | None = None) -> Comparison:
    def compare(ms: float, results: Results) -> Verdict:
        ratio = ms / results[baseline].median_ms
        words = f"{ratio:.2f} × {called or baseline.name}"
        if at_most is None:
            return Verdict(words)
        return Verdict(words, f"≤ {at_most:g} ×", ratio <= at_most)

    return compare


def faster_than(baseline: Case, at_least: float) -> Comparison:
    def compare(ms: float, results: Results) -> Verdict:
        ratio = results[baseline].median_ms / ms
        return Verdict(f"{ratio:.2f} × as fast", f"≥ {at_least:g} ×", ratio >= at_least)

    return compare


def adds_to(baseline: Case, unit: Case, at_most: float | None = None) -> Comparison:
    def compare(ms: float, results: Results) -> Verdict:
        ratio = (ms - results[baseline].median_ms) / results[unit].median_ms
        words = f"adds {ratio:.2f} × {unit.name}"
        if at_most is None:
            return Verdict(words)
        return Verdict(words, f"≤ {at_most:g} ×", ratio <= at_most)

    return compare


def adds_ms(baseline: Case, called: str, at_most: float | None = None) -> Comparison:
    def compare(ms: float, results: Results) -> Verdict:
        added = ms - results[baseline].median_ms
        words = f"adds {added:.2f} ms to {called}"
        if at_most is None:
            return Verdict(words)
        return Verdict(words, f"≤ {at_most:g} ms", added <= at_most)

    return compare


def rate(count: int, unit: str, at_least: int) -> Comparison:
    def compare(ms: float, _: Results) -> Verdict:
        per_second = count / (ms / 1000)
        return Verdict(f"{per_second:,.0f} {unit}/s", f"≥ {at_least:,}", per_second >= at_least)

    return compare


def throughput(size: int, at_least: float) -> Comparison:
    def compare(ms: float, _: Results) -> Verdict:
        rate = size / MB / (ms / 1000)
        return Verdict(f"{rate:.1f} MB/s", f"≥ {at_least:g} MB/s", rate >= at_least)

    return compare


def under(seconds: float) -> Comparison:
    return lambda ms, _: Verdict("", f"< {seconds:g} s", ms < 1000 * seconds)
