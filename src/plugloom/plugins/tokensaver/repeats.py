"""Say once what an output says again and again. What is left out can be read from the lines above it."""

import re
from itertools import groupby

_MATCH = re.compile(r"([\w./@~+\[\]()-]*\.[A-Za-z]\w*):\d+:")
_PLACE = re.compile(r"[:-]\d+[:-]")
_CI_LABEL = re.compile(r"([^\t]+\t[^\t]+\t)\ufeff?(\d{4}-\d\d-\d\dT[\d:]{8})\.\d+Z ")  # job, step and time
_NEWS = re.compile(
    r"(?i:fail|error|panic|expected|received|coverage:|\d (?:pass|skip|test))|PASS|SKIP|^ok\b|DATA RACE|[✗✕×✖●]"
)
"""A line that may hold a failure, a verdict or a count stays to the letter."""
_LEAST_BLOCK = 160
"""Characters. A shorter block is easier to read again than to look up."""


def with_files_as_headings(text: str) -> str:
    """The lines of `grep -n` as `rg --heading` shows them."""
    lines = text.split("\n")
    files = {found[1] for found in map(_MATCH.match, lines) if found}

    def file_of(line: str) -> str | None:
        starts = (line[: place.start()] for place in _PLACE.finditer(line, 0, 300))
        file = next((start for start in starts if start in files), None)
        return None if file and _NEWS.search(line, len(file)) else file

    shown = []
    for file, group in groupby(lines, file_of):
        found = list(group)
        if file and len(found) > 1:
            found = [file, *(line[len(file) + 1 :] for line in found), ""]
        shown += found
    return "\n".join(shown)


def without_ci_labels(text: str) -> str:
    """`gh run view --log` starts each line with its job, step and time."""
    shown = ["[a line with no job, step and time has those of the line above]"]
    above = None
    for line in text.split("\n"):
        label = _CI_LABEL.match(line)
        if label and label.groups() == above and not _NEWS.search(line[label.end() :]):
            shown.append(line[label.end() :])
        else:
            shown.append(line)
        above = label and label.groups()
    return "\n".join(shown)


def without_repeated_blocks(lines: list[str]) -> list[str]:
    """A block keeps its first line, by which it can be found above."""
    shown: list[str] = []
    first_shown: dict[str, int] = {}
    place = 0
    while place < len(lines):
        line = lines[place]
        earlier = first_shown.setdefault(line, len(shown))
        shown.append(line)
        place += 1
        block = _same_lines(shown, earlier + 1, lines, place) if len(line.strip()) >= 10 else []
        if len(block) > 1 and sum(map(len, block)) >= _LEAST_BLOCK:
            shown.append(f"[{len(block)} lines left out: those that follow the first copy of the line above]")
            place += len(block)
    return shown


def _same_lines(shown: list[str], earlier: int, lines: list[str], later: int) -> list[str]:
    same = []
    for one, other in zip(range(earlier, len(shown)), range(later, len(lines)), strict=False):
        if shown[one] != lines[other] or _NEWS.search(lines[other]):
            break
        same.append(lines[other])
    return same
