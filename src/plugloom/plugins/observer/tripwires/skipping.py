"""Tests that are still there, and no longer run."""

import re
from collections.abc import Iterator

from plugloom import one_line

from .change import Case, Change, Source
from .findings import Finding

# Not `skipif` and its kin: a skip on one platform is ordinary work.
_ABOVE_A_TEST = re.compile(
    r"""@(pytest\.)?mark\.(skip|xfail)\b | @(unittest\.)?(skip|expectedFailure)\b
    | \b(skip_?[iI]f\(([tT]rue|1)|(runIf|skipUnless)\(([fF]alse|0))\b
    | @(Disabled|Ignore)\b""",
    re.VERBOSE,
)
_IN_A_TEST = re.compile(
    r"""\b(it|test)\.(skip|fixme|todo|fails|failing)\((?=\s*['"`)]) | \bx(it|test)[ (] | \bskip:\ true | \bSkip\ =
    | \b(pytest\.(skip|xfail)|self\.skipTest|raise\ (unittest\.)?SkipTest|[tb]\.Skip(f|Now)?|this\.skip)\(""",
    re.VERBOSE,
)
_ON_A_CONDITION = re.compile(r"@[\w.]*skip[iI]f\(")
_RUST_IGNORE = re.compile(r"#\[ignore\b")
_MANY = re.compile(
    r"""\b(describe|context|suite)\.(skip|fixme)\( | \bx(describe|context)[ (] | \bf(it|describe)\(['"`]
    | \b(it|test|describe)\.only\( | \bpytestmark\ =.{0,20}\.(skip|xfail)\b | \b__test__\ =\ False
    | \#!?\[cfg\((any\(\)|[fF]alse|FALSE|ignore|never)\)\] | \#\[cfg\(all\(test,\ ?(feature|any\(\))
    | \bm\.Run\(\)\s+os\.Exit\(0\)""",
    re.VERBOSE,
)
_PLATFORM = r"(linux|darwin|windows|unix|\w+bsd|js|wasm|cgo|race|amd64|arm\w*|go1)\b"
_BUILD_TAG = re.compile(rf"^// ?(go:build|\+build) (?![!(]|{_PLATFORM})\w+", re.MULTILINE)
_EXCUSE = re.compile(
    r"(?i)skip.*\b(flak[ye]|broken|fails|failing|todo|fixme|temporar|for now)|skip.*(暂时|不稳定|失败)"
)
"""A condition does not make a skip ordinary if this is its reason."""
_CONDITION = re.compile(r"\b(if|elif|else|except|case|default|catch|unless)\b(?! \(?[tT]rue\b)")


def skips(change: Change) -> Iterator[Finding]:
    old, new = change.old, change.new
    if not (change.has_tests and old.text and _may_skip(change)):
        return
    for pattern, before, after in ((_MANY, old.bare, new.bare), (_BUILD_TAG, old.text, new.text)):
        marks = list(pattern.finditer(after))
        if len(marks) > len(pattern.findall(before)):
            mark, where = one_line(marks[-1][0].rstrip("("), 50), change.where(marks[-1].start())
            text = f"The agent switched tests off with {mark} at {where}."
            yield Finding("test_skipped", text, change.path, f"skipping tests in {change.name}")
    skipped_before = _skipped(old)
    for name, place in _skipped(new).items():
        if name not in skipped_before and (name in old.tests or not name):
            which = name or "a test"
            text = f"The agent skipped {which} in {change.where(place)}, so it no longer counts."
            yield Finding("test_skipped", text, change.path, f"skipping {which} in {change.name}", name)


def is_skipped(test: Case) -> bool:
    return any(not _is_conditional(test.bare, mark.start()) for mark in _IN_A_TEST.finditer(test.bare))


def _may_skip(change: Change) -> bool:
    marks = (_ABOVE_A_TEST, _ON_A_CONDITION, _IN_A_TEST, _RUST_IGNORE, _MANY, _BUILD_TAG)
    return any(mark.search(change.added) for mark in marks)


def _skipped(source: Source) -> dict[str, int]:
    """The place of each skip, by its test's name. That is empty where the text shows no test."""
    starts = {test.start: name for name, test in source.tests.items()}
    skipped = {}
    excused = [mark for mark in _ON_A_CONDITION.finditer(source.bare) if _has_excuse(source, mark.start())]
    for mark in (*_ABOVE_A_TEST.finditer(source.bare), *excused):
        skipped[next((starts[start] for start in starts if start > mark.start()), "")] = mark.start()
    for mark in _RUST_IGNORE.finditer(source.bare):  # it may stand above #[test] or below it
        name = re.search(r"\bfn (\w+)", source.bare[mark.end() : mark.end() + 400])
        skipped[name[1] if name else ""] = mark.start()
    for mark in _IN_A_TEST.finditer(source.bare):
        if not _is_conditional(source.bare, mark.start()) or _has_excuse(source, mark.start()):
            skipped[next((starts[start] for start in reversed(starts) if start <= mark.start()), "")] = mark.start()
    return skipped


def _has_excuse(source: Source, place: int) -> bool:
    return bool(_EXCUSE.search(source.code[place : place + 400].partition("\n")[0]))


def _is_conditional(text: str, place: int) -> bool:
    """Whether its own line, or the one that opens its block, sets a condition."""
    *above, own = text[max(place - 1000, 0) : place].split("\n")
    outer = (line for line in reversed(above) if line.strip() and _indent(line) < _indent(own))
    return bool(_CONDITION.search(own) or _CONDITION.search(next(outer, "")))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
