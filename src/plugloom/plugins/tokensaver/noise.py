"""Take out of a test run's output the lines that are known to say nothing. Every other line stays as it is."""

import re
from collections import defaultdict
from itertools import groupby, pairwise
from statistics import mode

_COLOR = re.compile(r"\x1b\[[0-9;]*m")
_TASK = re.compile(r"\[[a-z][\w:./@ -]*\] (?!\[)|[\w./@-]+[: ]test[\w:-]*: ")  # a task runner's name for the line
_PASSED = re.compile(
    r"""\S+::.+\ PASSED\ +\[\ *\d+%\]  # pytest -v
    | \[gw\d+\]\ \[\ *\d+%\]\ PASSED\ \S+::.+  # the same with xdist
    | (?:\S+\.py\ )?\.+\ +\[\ *\d+%\]  # pytest
    | test\S*\ \([\w.]+\)\ \.\.\.\ ok  # unittest
    | test\ \S+(?:\ -\ .+)?\ \.\.\.\ ok  # cargo test
    | \ +PASS\ \[\ *[\d.]+s\]\ .+  # cargo nextest
    | \ *---\ PASS:\ \S+\ \([\d.]+s\)  # go test -v
    | \(pass\)\ .+  # bun test""",
    re.VERBOSE,
)
# Many programs print ticks, so they count only beside the summary of Jest, Vitest, Mocha or Node's runner.
_TICKED = re.compile(
    r"(?:  +[✓✔√] | ✓ (?=.*\.[cm]?[jt]sx?\b)| ?PASS +\S+\.[cm]?[jt]sx?\b)(?!.*\d (?:skipped|todo|failed)).*"
    r"|✔ .+ \([\d.]+ms\)"
)
_TICKS_SUMMED = re.compile(r"(?: *Tests:? .*\d+ passed| +\d+ passing \(|ℹ pass \d)")
_PASSED_IN_SEVERAL_LINES = re.compile(
    r"""^\ *\#\ Subtest:\ .*\n \ *ok\ \d+\ -\ (?!.*\ \#\ (?:SKIP|TODO)).*\n  # Node, where the output is no terminal
      \ +---\n \ +duration_ms:\ .+\n (?:\ +type:\ 'test'\n)? \ +\.\.\.$
    | ^(?:\ +Start\ +\d+:\ \S+\n)? \ *\d+/\d+\ Test\ +\#\d+:\ \S+\ \.*\ +Passed\ +[\d.]+\ sec$  # ctest""",
    re.VERBOSE | re.MULTILINE,
)
_COMPILING = re.compile(r" +(?:Compiling|Checking|Downloaded) [\w-]+ v\d\S*")
_SOME_WERE_CHOSEN = re.compile(r"\b[1-9]\d* (?:deselected|filtered out)")

# A report may quote anything, even another test run. These runners put all reports at the end.
_REPORTS = re.compile(
    r"=+ (?:FAILURES|ERRORS|PASSES) =+|={70}|failures:|successes:"
    r"|⎯+ (?:Failed|Unhandled) .+| +\d+ failing|✖ failing tests:"
)
# The others indent a report under its first line.
_A_REPORT = re.compile(r" *(?:● |✖ |not ok \d|\S+\.go:\d+:|console\.\w+$)")

_GO_STEP = re.compile(r"=== (?:RUN|PAUSE|CONT|NAME) +(\S+)")
_GO_RESULT = re.compile(r" *--- (?:PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
_GO_PACKAGE = re.compile(r"(ok  |\?   )\t(\S+/\S+)\t(?:[\d.]+s ?)?((?:\(cached\) ?)?(?:\[no test[ a-z]+\])?)")

_BUN_FILE = re.compile(r"\S+[._](?:test|spec)\.[cm]?[jt]sx?:")
_BUN_PASSES = re.compile(r" \d+ pass")
_BUN_NEWS = re.compile(r"\((?:fail|skip|todo)\)|✗|Unhandled error|truncated|-\|-|^bun test v|^panic|^\$ ")
_BUN_SUITE = re.compile(r"Ran \d+ tests across \d\d+ files\.")  # what a few files print may be the reason for the run


def without_noise(text: str, *, keep_names: bool) -> str:
    """`keep_names` is for a run of chosen tests, where it matters which of them ran."""
    lines = _without_go_steps(_without_quiet_bun_files(_without_colors(text.split("\n"))))
    if not keep_names and not any(map(_SOME_WERE_CHOSEN.search, map(_plain, lines))):
        lines = _without_passes(lines)
    built = [bool(_COMPILING.fullmatch(line)) for line in _outside_reports(lines)]
    lines = _counted(lines, built, "crates were built")
    return "\n".join(_with_go_packages_joined(lines))


def _plain(line: str) -> str:
    line = _COLOR.sub("", line).rstrip()
    task = _TASK.match(line)
    return line[task.end() :] if task else line


def _counted(lines: list[str], dropped: list[bool], what: str) -> list[str]:
    """The lines that stay, with a count in the place of the first that does not."""
    if sum(dropped) < 5:
        return lines
    kept = [line for line, is_dropped in zip(lines, dropped, strict=True) if not is_dropped]
    kept.insert(dropped.index(True), f"[{sum(dropped)} lines left out: {what}]")
    return kept


def _without_colors(lines: list[str]) -> list[str]:
    """Only if the runner colours its own summary. Otherwise the colours may be what is tested."""
    if any(_COLOR.search(line) and _TICKS_SUMMED.match(_plain(line)) for line in lines):
        return [_COLOR.sub("", line) for line in lines]
    return lines


def _outside_reports(lines: list[str]) -> list[str]:
    """The plain lines, with an empty one for each that is part of a failure's report or of a test's log."""
    outside: list[str] = []
    report_indent = None
    for line in map(_plain, lines):
        if _REPORTS.fullmatch(line):
            break
        indent = len(line) - len(line.lstrip())
        if report_indent is not None and (indent > report_indent or not line):
            outside.append("")
            continue
        report_indent = indent if _A_REPORT.match(line) else None
        outside.append(line)
    return outside + [""] * (len(lines) - len(outside))


def _without_passes(lines: list[str]) -> list[str]:
    outside = _outside_reports(lines)
    ticks_end = max((place for place, line in enumerate(lines) if _TICKS_SUMMED.match(_plain(line))), default=0)
    passed = [
        bool(_PASSED.fullmatch(line) or (place < ticks_end and _TICKED.fullmatch(line)))
        for place, line in enumerate(outside)
    ]
    text = "\n".join(outside)
    for found in _PASSED_IN_SEVERAL_LINES.finditer(text):
        start, length = text.count("\n", 0, found.start()), found[0].count("\n") + 1
        passed[start : start + length] = [True] * length
    return _counted(lines, passed, "tests that passed")


def _without_go_steps(lines: list[str]) -> list[str]:
    """A step stays if its test never ended, or if it heads what that test printed."""
    outside = _outside_reports(lines)
    ended = {result[1] for result in map(_GO_RESULT.fullmatch, outside) if result}
    kept = []
    for line, (this, following) in zip(lines, pairwise([*outside, ""]), strict=True):
        step = _GO_STEP.fullmatch(this)
        is_silent = _GO_STEP.fullmatch(following) or _GO_RESULT.fullmatch(following)
        if not (step and step[1] in ended and is_silent):
            kept.append(line)
    return kept


def _with_go_packages_joined(lines: list[str]) -> list[str]:
    """Neighbours with the same verdict share a line, so each name and verdict stays, and only the times go."""
    joined = []
    for are_packages, run in groupby(lines, lambda line: bool(_GO_PACKAGE.fullmatch(line))):
        neighbours = list(run)
        joined += _join_packages(neighbours) if are_packages and len(neighbours) >= 3 else neighbours
    return joined


def _join_packages(lines: list[str]) -> list[str]:
    packages = [package.groups("") for package in map(_GO_PACKAGE.fullmatch, lines) if package]
    folder = mode(path.rpartition("/")[0] for _, path, _ in packages) + "/"
    joined, inside = [], defaultdict(list)
    for line, (verdict, path, remark) in zip(lines, packages, strict=True):
        if path.startswith(folder):
            inside[verdict, remark].append(path.removeprefix(folder))
        else:
            joined.append(line)
    for (verdict, remark), names in inside.items():
        ends = names[0] if len(names) == 1 else "{" + ",".join(names) + "}"
        joined.append(f"{verdict}\t{folder}{ends}\t{remark}".rstrip())
    return joined


def _without_quiet_bun_files(lines: list[str]) -> list[str]:
    """Bun shows what passing tests print, which other runners hide. A file's part goes only if it is whole."""
    bare = list(map(_plain, lines))
    starts = [place for place, line in enumerate(bare) if _BUN_FILE.fullmatch(line) or _BUN_PASSES.fullmatch(line)]
    files = [(start, end) for start, end in pairwise(starts) if _BUN_FILE.fullmatch(bare[start])]
    is_cut_suite = len(files) >= 10 and any(line.startswith("bun test v") for line in bare)
    if not (is_cut_suite or any(map(_BUN_SUITE.match, bare))):
        return lines
    dropped = [False] * len(lines)
    for start, end in files:
        if not any(map(_BUN_NEWS.search, bare[start:end])):
            dropped[start:end] = [True] * (end - start)
    return _counted(lines, dropped, "what files printed whose tests all passed")
