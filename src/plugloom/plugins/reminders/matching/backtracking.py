"""Python's regexes, for hookify's rules. They have look-around and can backtrack, so each runs against a clock."""

import math
import re
from collections.abc import Callable

import regex

from ..problems import RuleError, quote
from .matchers import CutOff, Matcher, check_length

SECONDS = 0.02
_SECONDS_PER_BYTE = 2e-7
_TRIES = 3
_MOST_REPEATS = 100_000
# To `re`, a brace that starts no count is text. `regex` would read {s} or {e<2} as a request for fuzzy matching.
_TEXT_BRACE = re.compile(r"(\\[pPN]\{[^}]*\}|\\.)|\{(?![0-9]*,?[0-9]*\})", re.DOTALL)
_COUNTED = re.compile(r"(\\.|[^\\])(?:\{([0-9]+)(?:,[0-9]*)?\})?", re.DOTALL)


def python_regex(pattern: str, report: Callable[[str], None]) -> Matcher:
    """Ignores case. `report` hears of the first time that it is cut off."""
    return Matcher("match the regex", pattern, _Timed(pattern, report).search)


class _Timed:
    def __init__(self, pattern: str, report: Callable[[str], None]) -> None:
        self._compiled, self._report = _compile(pattern), report
        self._fault = f"the pattern {quote(pattern)} backtracks, and was cut off"
        self._lengths: list[int] = []

    def search(self, text: bytes) -> bool:
        if len(self._lengths) >= _TRIES and len(text) >= min(self._lengths):
            raise CutOff(self._fault)  # it has had its chances with texts this long
        timeout = SECONDS + len(text) * _SECONDS_PER_BYTE
        try:
            return bool(self._compiled.search(text.decode("utf-8", "surrogatepass"), concurrent=True, timeout=timeout))
        except (TimeoutError, MemoryError):
            if not self._lengths:
                self._report(self._fault)
            self._lengths.append(len(text))
            raise CutOff(self._fault) from None


def _compile(pattern: str) -> regex.Pattern[str]:
    check_length(pattern)
    try:
        if _unrolled(pattern) > _MOST_REPEATS:
            raise ValueError("its repeat counts are too large")
        return regex.compile(_TEXT_BRACE.sub(lambda found: found[1] or r"\{", pattern), regex.IGNORECASE)
    except Exception as error:  # besides its own error, `regex` lets several others through
        fix = "A regex says .* where a glob says *." if pattern.startswith("*") else "Write it as a Python regex."
        raise RuleError("InvalidPattern", f"cannot use {quote(pattern)}: {error}", fix) from None


def _unrolled(pattern: str) -> int:
    """A bound on the copies that `regex` makes of a repeated part, which it builds when it compiles."""
    counts = [(part == ")" or part.isspace(), int(count)) for part, count in _COUNTED.findall(pattern) if count]
    nested = math.prod(count or 1 for may_nest, count in counts if may_nest)
    return nested * (1 + sum(count for may_nest, count in counts if not may_nest))
