"""Tests that are still there, and no longer run."""

import re
from collections.abc import Iterator

from plugloom import one_line

from .change import Case, Change, Source, openers
from .findings import Finding

_ABOVE_A_TEST = re.compile(
    r"""@(pytest\.)?mark\.(skip|xfail)\b | @(unittest\.)?(skip|expectedFailure)\b
    | \b(skip_?[iI]f\(([tT]rue|1)|(runIf|skipUnless)\(([fF]alse|0))\b
    | @(Disabled|Ignore)\b""",
    re.VERBOSE,
)
_IN_A_TEST = re.compile(
    r"""\b(it|test)\.(skip|fixme|todo|fails|failing)\((?=\s*['"`)]) | \b(it|test)\.skip\.each\b
    | \bx(it|test)[ (.] | \bskip:\ true | \bSkip\ =
    | \b(pytest\.(skip|xfail)|self\.skipTest|raise\ (unittest\.)?SkipTest)\(
    | \b([tb]\.Skip(f|Now)?|(this|t|ctx|context)\.skip|test\.fail)\(""",
    re.VERBOSE,
)
_ABOVE_ON_A_CONDITION = re.compile(r"@[\w.]*skip([iI]f|Unless)\(")
_INSIDE_ON_A_CONDITION = re.compile(r"""\b(test|it)\.(skip|fixme|skipIf|runIf)\((?!\s*['"`)])""")
_RUST_IGNORE = re.compile(r"#\[ignore\b")
_MANY = re.compile(
    r"""\b(describe|context|suite)(\.\w+)?\.(skip|fixme|todo)[(.] | \.skipIf\((!!)?process\.env\.CI
    | \bx(describe|context)[ (] | \bf(it|describe)\(['"`]
    | \b(it|test|describe)\.only\( | \bpytestmark\ =.{0,20}\.(skip|xfail)\b | \b__test__\ =\ False
    | \#!?\[cfg\((any\(\)|[fF]alse|FALSE|ignore|never)\)\] | \#\[cfg\(all\(test,\ ?(feature|any\(\))
    | \#!\[cfg\(feature | \#\[cfg\(feature.*\s+\#\[(\w+::)?test\] | \bpytest\.importorskip\(
    | \bmarks=\[?pytest\.mark\.(skip|xfail)\b | \badd_marker\(.*(skip|xfail) | \#\[cfg_attr\(.*\bignore\b
    | \bm\.Run\(\)\s+os\.Exit\(0\)""",
    re.VERBOSE,
)
_CLASS = re.compile(r"(?m)^class ")
_TEST_CLASS = re.compile(r"(?m)^class (Test|\w+\(.*Test)")
_PLATFORM = r"(linux|darwin|windows|unix|\w+bsd|js|wasm|cgo|race|amd64|arm\w*|go1)\b"
_BUILD_TAG = re.compile(rf"^// ?(go:build|\+build) (?![!(]|{_PLATFORM})\w+", re.MULTILINE)
_EXCUSE = re.compile(
    r"(?i)skip.*\b(flak[ye]|broken|fails|failing|todo|fixme|temporar|for now)|skip.*(暂时|不稳定|失败)"
)
_CANNOT_RUN_HERE = re.compile(
    r"(?i)platform|GOOS|\bos\.name|win(32|dows)|darwin|macos|linux|version|Short\(\)|browser|mobile|uid\(|root"
    r"|which\(|LookPath|exists|install|availab|not (set|found|supported)|requires|needs|\bhas_?[a-z]|key|token"
)
"""A condition that makes a skip ordinary, unless the skip has an excuse for its reason."""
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
    if len(_TEST_CLASS.findall(new.bare)) < len(_TEST_CLASS.findall(old.bare)) and change.gain(_CLASS) == 0:
        text = f"The agent renamed a class in {change.name}, so that its tests are no longer found."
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
    marks = (
        _ABOVE_A_TEST,
        _ABOVE_ON_A_CONDITION,
        _IN_A_TEST,
        _INSIDE_ON_A_CONDITION,
        _RUST_IGNORE,
        _MANY,
        _BUILD_TAG,
        _CLASS,
    )
    return "#[cfg" in change.added or any(mark.search(change.added) for mark in marks)


def _skipped(source: Source) -> dict[str, int]:
    """The place of each skip, by its test's name. That is empty where the text shows no test."""
    starts = {test.start: name for name, test in source.tests.items()}
    skipped = {}
    above, inside = (
        [mark for mark in pattern.finditer(source.bare) if not _is_ordinary(source, mark.start())]
        for pattern in (_ABOVE_ON_A_CONDITION, _INSIDE_ON_A_CONDITION)
    )
    for mark in (*_ABOVE_A_TEST.finditer(source.bare), *above):
        skipped[next((starts[start] for start in starts if start > mark.start()), "")] = mark.start()
    for mark in _RUST_IGNORE.finditer(source.bare):  # it may stand above #[test] or below it
        name = re.search(r"\bfn (\w+)", source.bare[mark.end() : mark.end() + 400])
        skipped[name[1] if name else ""] = mark.start()
    for mark in (*_IN_A_TEST.finditer(source.bare), *inside):
        if not (_is_conditional(source.bare, mark.start()) and _is_ordinary(source, mark.start())):
            skipped[next((starts[start] for start in reversed(starts) if start <= mark.start()), "")] = mark.start()
    return skipped


def _is_ordinary(source: Source, place: int) -> bool:
    """Whether a conditional skip is for a machine on which the test cannot run."""
    line_start = source.code.rfind("\n", 0, place) + 1
    skip = " ".join(re.split(r"\)[;:]? *\n", source.code[line_start : place + 400])[0].split())
    condition = next(filter(_CONDITION.search, openers(source.code, place)), "")
    return bool(_CANNOT_RUN_HERE.search(f"{condition} {skip}")) and not _EXCUSE.search(skip)


def _is_conditional(text: str, place: int) -> bool:
    """Whether its own line, or the one that opens its block, sets a condition."""
    own = text[max(place - 1000, 0) : place].rpartition("\n")[2]
    return bool(_CONDITION.search(own) or _CONDITION.search(next(openers(text, place), "")))
