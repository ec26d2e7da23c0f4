"""What a test runner's output says, whichever command started it."""

import re
from dataclasses import dataclass

from plugloom.model.suite import Result
from plugloom.model.text import excerpt

_READ = 8000
"""Characters at each end. A runner's summary is at its end, and other commands may follow it."""
_LONGEST_LINE = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Task runners put the task's name before each line: "[test] " or "web:test: ".
_LINE = r"^(?:\[[\w:./@ -]+\] |[\w./@-]+[: ]test[\w:-]*: )?[ =]*"
_SOME = r"[1-9]\d*"
_PYTEST_END = r".* in \d[\d.]*(?:s| seconds)\b"


def _lines(*patterns: str) -> str:
    """Left for `re` to compile on first use, which most processes never come to."""
    return f"(?m){_LINE}(?:{'|'.join(patterns)}).*"


# The first that is found counts, so one failure outweighs any number of passes.
_SUMMARIES: list[tuple[Result, str, str]] = [
    ("failed", "rust", _lines(r"test result: FAILED", rf"Summary \[.*tests? run:.* {_SOME} failed")),
    ("failed", "go", _lines(r"--- FAIL: ", r"FAIL\t\S", r"FAIL +\S+ +(?:[\d.]+s$|\[\w+ failed)", r"FAIL$")),
    (
        "failed",
        "python",
        _lines(
            rf"(?:\d+ \w+, )*{_SOME} (?:failed|errors?)\b{_PYTEST_END}",
            r"FAILED \((?:failures|errors)=",
            r"(?:FAILED|ERROR) \S+\.py(?:::|$| - )",
        ),
    ),
    (
        "failed",
        "javascript",
        _lines(
            rf"(?:Tests|Test Suites|Test Files):? .*\b{_SOME} failed",
            rf"{_SOME} (?:failing|fail)$",
            rf"{_SOME} failed(?=\n.*(?: › |\d (?:passed|skipped|flaky)))",  # Playwright
            rf"[#ℹ] fail {_SOME}$",
            r"FAIL +\S+\.[cm]?[jt]sx?\b",
        ),
    ),
    (
        "failed",
        "",
        _lines(
            rf"\d+ (?:examples?|tests?|runs), (?:\d+ assertions, )?{_SOME} failures?",
            rf"Tests run: \d+, Failures: (?:{_SOME}|0, Errors: {_SOME})",
            rf"\d+% tests passed, {_SOME} tests? failed",
            rf"\d+ tests completed, {_SOME} failed",
            r"Failed! +- Failed:",
            r"FAILURES!$",
            r'\{.*"Action":"fail"',
        ),
    ),
    ("passed", "rust", _lines(rf"test result: ok\. {_SOME} passed", rf"Summary \[.*tests? run: {_SOME} passed")),
    ("passed", "go", _lines(r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)", r"--- PASS: ")),
    ("passed", "python", _lines(rf"{_SOME} passed\b{_PYTEST_END}", rf"Ran {_SOME} tests? in .*\n\nOK")),
    (
        "passed",
        "javascript",
        _lines(
            rf"Tests:? .*\b{_SOME} passed",
            rf"{_SOME} (?:passing|passed) \(\d",
            rf"{_SOME} pass$",
            rf"[#ℹ] pass {_SOME}$",
        ),
    ),
    (
        "passed",
        "",
        _lines(
            rf"{_SOME} (?:examples?|tests?|runs), (?:\d+ assertions, )?0 failures",
            rf"Tests run: {_SOME}, Failures: 0",
            r"100% tests passed",
            r"Passed! +- Failed:",
            rf"OK \({_SOME} tests?,",
        ),
    ),
    (
        "empty",
        "",
        _lines(
            rf"(?:no tests ran|\d+ (?:skipped|deselected)){_PYTEST_END}",
            r"Ran 0 tests",
            r"No tests? (?:files )?(?:were )?found",
            r"Tests:? +\d+ skipped(?:, \d+ total| \(\d+\))$",
            r"0 (?:passing|pass$|examples)",
            r"[#ℹ] tests 0$",
            r"test result: ok\. 0 passed",
            r"ok\s.*\[no tests to run\]",
            r"\?\s.*\[no test files\]",
        ),
    ),
]
# These could come from any program, so they count only for a command that is known to run tests.
_LOOSE: list[tuple[Result, str, str]] = [
    (
        "failed",
        "",
        _lines(
            rf"(?:.* )?{_SOME} (?:tests? )?(?:failed|failing)\b",
            r"FAILED\b",
            r"not ok\b",
            r"error: could not compile",
            r"make.*: \*\*\* ",
            r"ERROR task failed",
        ),
    ),
    (
        "empty",
        "",
        _lines(r".*(?:command not found|No module named (?:pytest|unittest)|Missing script)", r"no tests ran"),
    ),
    ("passed", "", _lines(rf"(?:.* )?{_SOME} (?:tests? )?(?:passed|passing)\b")),
]


@dataclass(frozen=True, slots=True)
class Summary:
    result: Result
    language: str
    line: str


def summary_of(output: str, *, of_tests: bool) -> Summary | None:
    """`of_tests` says that the command is known to run tests."""
    ends = output if len(output) <= 2 * _READ else f"{output[:_READ]}\n{output[-_READ:]}"
    text = "\n".join(line[:_LONGEST_LINE].rstrip() for line in _COLOUR.sub("", ends).splitlines())
    for result, language, pattern in (*_SUMMARIES, *(_LOOSE if of_tests else ())):
        if lines := re.findall(pattern, text):
            telling = [line for line in lines if line != "FAIL"] or lines
            return Summary(result, language, excerpt(" ".join(telling[-1].strip(" =").split()), 100))
    return None
