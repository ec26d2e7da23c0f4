"""Take out of a test run's output the lines that are known to say nothing. Every other line stays as it is."""

import re
from collections import defaultdict
from itertools import groupby, pairwise
from statistics import mode

from .repeats import without_repeated_blocks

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

_SUMMARY = re.compile(
    rf"{_TICKS_SUMMED.pattern}| \d+ pass$|(?:ok  |FAIL)\t\S+\t| *--- FAIL: |test result: |=+ .*\d+ (?:passed|failed)"
)
_FAILED = re.compile(
    r"FAIL|\(fail\)|[✗✕✖]|^panic|^Exit code|Unhandled|\b[1-9]\d* (?:fail|errors?\b)|^ℹ fail [1-9]|^error|truncated"
)
_ROUTINE_LOG = re.compile(
    r"""(?=.{0,80}\d\d:\d\d:\d\d)  # a logger's line has the time, and its level near the start
    (?: [\W\dTZ]* (?:time=\S+\ level=)? (?:INFO|DEBUG)\b | \{(?:"time":"[^"]+",)?"level":"(?i:info|debug)" )""",
    re.VERBOSE,
)
_FOREIGN_FRAME = re.compile(r"\s+at .*(?:node_modules/|\bnode:).*:\d+:\d+\)?")

# A report may quote anything, even another test run. These runners put all reports at the end.
_REPORTS = re.compile(
    r"=+ (?:FAILURES|ERRORS|PASSES) =+|={70}|failures:|successes:"
    r"|⎯+ (?:Failed|Unhandled) .+| +\d+ failing|✖ failing tests:"
)
# The others indent a report under its first line.
_A_REPORT = re.compile(r" *(?:● |✖ |not ok \d|\S+\.go:\d+:|console\.\w+$)")

_GO_STEP = re.compile(r"=== (?:RUN|PAUSE|CONT|NAME) +(\S+)")
_GO_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
_GO_NO_TESTS = "testing: warning: no tests to run"  # the package's own line says so too
_GO_PACKAGE = re.compile(r"(ok  |\?   )\t(\S+/\S+)\t(?:[\d.]+s ?)?((?:\(cached\) ?)?(?:\[no test[ a-z]+\])?)")

_BUN_FILE = re.compile(r"\S+[._](?:test|spec)\.[cm]?[jt]sx?:")
_BUN_PASSES = re.compile(r" \d+ pass")
_BUN_NEWS = re.compile(r"\((?:fail|skip|todo)\)|✗|Unhandled error|truncated|-\|-|^bun test v|^panic|^\$ ")
_BUN_SUITE = re.compile(r"Ran \d+ tests across \d\d+ files\.")  # what a few files print may be the reason for the run


def without_noise(text: str, *, keep_names: bool, keep_logs: bool = False) -> str:
    """`keep_names` is for a run of chosen tests, where it matters which of them ran and what they printed.

    `keep_logs` is for a command that may have been run to see them.
    """
    lines = _without_quiet_bun_files(_without_colors(text.split("\n")))
    bare = list(map(_plain, lines))
    keep_names = keep_names or any(map(_SOME_WERE_CHOSEN.search, bare))
    if not (keep_names or keep_logs):
        lines = _without_routine_logs(_without_logs_of_go_passes(lines))
    lines = _without_go_steps(lines)
    if not keep_names:
        lines = _without_passes(lines)
    built = [bool(_COMPILING.fullmatch(line)) for line in _outside_reports(lines)]
    lines = _counted(lines, built, "crates were built")
    lines = _with_go_packages_joined(lines)
    if any(map(_SUMMARY.match, bare)):  # any other program's stack or repeats may be what it is run for
        lines = without_repeated_blocks(_without_foreign_frames(lines))
    return "\n".join(lines)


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
    if any(_COLOR.search(line) and _SUMMARY.match(_plain(line)) for line in lines):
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


def _without_routine_logs(lines: list[str]) -> list[str]:
    """Only in a run that passed, as a log may explain a failure. Warnings and errors stay."""
    bare = list(map(_plain, lines))
    if any(map(_FAILED.search, bare)):
        return lines
    end = max((place for place, line in enumerate(bare) if _SUMMARY.match(line)), default=0)
    routine = [place < end and bool(_ROUTINE_LOG.match(line)) for place, line in enumerate(bare)]
    return _counted(lines, routine, "INFO and DEBUG logs of a run that passed")


def _without_foreign_frames(lines: list[str]) -> list[str]:
    """Of each stretch of a stack inside dependencies or Node, the first frame stays."""
    foreign = [bool(_FOREIGN_FRAME.fullmatch(_plain(line))) for line in lines]
    deeper = [above and this for above, this in pairwise([False, *foreign])]
    return _counted(lines, deeper, "further stack frames in dependencies")


def _without_logs_of_go_passes(lines: list[str]) -> list[str]:
    """What stands between a step and the next step or result is that test's, unless tests ran side by side."""
    bare = list(map(_plain, lines))
    results = [result.groups() for result in map(_GO_RESULT.fullmatch, bare) if result]
    passed = {name for verdict, name in results if verdict == "PASS"}
    passed -= {name.partition("/")[0] for verdict, name in results if verdict != "PASS"}
    if sum("/" not in name for name in passed) < 10:  # what a few tests print may be the reason for the run
        return lines
    side_by_side = any(line.startswith(("=== PAUSE", "=== CONT")) for line in bare)
    marks = [place for place, line in enumerate(bare) if _GO_STEP.fullmatch(line) or _GO_RESULT.fullmatch(line)]
    dropped = [False] * len(lines)
    for start, end in pairwise(marks):
        step, log = _GO_STEP.fullmatch(bare[start]), lines[start + 1 : end]
        is_its_own = not side_by_side or all(line.startswith("    ") for line in log)  # as `t.Log` indents it
        if step and step[1].partition("/")[0] in passed and is_its_own and not any(map(_FAILED.search, log)):
            dropped[start:end] = [bool(log)] * (end - start)
    return _counted(lines, dropped, "what passing tests printed")


def _without_go_steps(lines: list[str]) -> list[str]:
    """A step stays if its test never ended, or if it heads what that test printed."""
    outside = _outside_reports(lines)
    ended = {result[2] for result in map(_GO_RESULT.fullmatch, outside) if result}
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
    for _, run in groupby(lines, lambda line: line in ("PASS", _GO_NO_TESTS) or bool(_GO_PACKAGE.fullmatch(line))):
        neighbours = list(run)
        packages = list(filter(_GO_PACKAGE.fullmatch, neighbours))
        joined += neighbours if len(packages) < 3 else ["PASS"] * neighbours.count("PASS") + _join_packages(packages)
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
