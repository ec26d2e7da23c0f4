"""The filters of `rtk pipe` that can keep every fact, and the check that they did. The others cut what matters."""

import re
from collections import Counter

_SHAPES = {
    "mypy": re.compile(r"(\S+\.pyi?):(\d+): (?:error|note): (.+?)(?:  (\[[\w-]+\]))?"),
    "tsc": re.compile(r"(\S+)\((\d+),\d+\): error (TS\d+): (.+)"),
    "find": re.compile(r"([\w./@~+-]+/)([\w.@~+-]+)"),
}
"""A line that each filter takes. Its groups are the facts: a file or folder, then what is said of it."""
_FINDERS = {"find", "fd"}
_ORDERED = {"sort", "tac"}
_LONGEST_LINE = 1000


def filter_for(text: str, programs: set[str]) -> str | None:
    """The filter that takes every line of the output. A linter is known by that alone, whatever started it."""
    lines = text.strip().split("\n")
    if programs & _ORDERED or max(map(len, lines)) > _LONGEST_LINE:
        return None
    for name, shape in _SHAPES.items():
        if name == "find" and not programs & _FINDERS:
            continue
        if all(map(shape.fullmatch, lines)):
            return name
    return None


def keeps_every_fact(name: str, text: str, filtered: str) -> bool:
    """Each place must still be named, and all else must stand there as often as before."""
    lines = [found.groups("") for found in map(_SHAPES[name].fullmatch, text.split("\n")) if found]
    said = Counter(fact for _, *facts in lines for fact in facts)
    has_places = all(place in filtered for place, *_ in lines)
    return has_places and all(filtered.count(fact) >= times for fact, times in said.items())
