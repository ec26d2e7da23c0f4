"""Before Python 3.11.5, as on Debian 12, a possessive group keeps part of a round that has failed.

`(?:(?!,).)++` then takes the comma too. A last alternative of `(?!)` makes it give that part back, and changes
nothing on later Pythons. An atomic group would do as well, but needs memory for every round.
"""

import ast
import os
import re
from contextlib import suppress
from importlib import import_module
from re import _parser

from tests.rig import ROOT

REPEATS = {"MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT"}
ONE_CHARACTER = {"LITERAL", "NOT_LITERAL", "IN", "ANY"}
NEVER = repr(_parser.parse("(?!)"))


def patterns_of(file):
    """Each text in a module that may be a regex, and each regex that the module puts together."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value, 0
    module = import_module(".".join(file.relative_to(ROOT / "src").with_suffix("").parts))
    for value in vars(module).values():
        if isinstance(value, re.Pattern):
            yield os.fsdecode(value.pattern), value.flags
        elif isinstance(value, str):
            yield value, 0


def possessive_rounds(tree):
    if isinstance(tree, tuple) and str(tree[0]) == "POSSESSIVE_REPEAT":
        yield tree[1][2]
    if isinstance(tree, tuple | list | _parser.SubPattern):
        for part in tree:
            yield from possessive_rounds(part)


def fails_cleanly(steps):
    """Whether nothing that looks ahead or repeats can run before the round fails."""
    *first, (kind, value) = steps
    if any(str(earlier) not in ONE_CHARACTER for earlier, _ in first):
        return False
    if str(kind) == "SUBPATTERN" and not first:
        return fails_cleanly(value[3])
    if str(kind) == "BRANCH" and not first:
        return repr(value[1][-1]) == NEVER or all(map(fails_cleanly, value[1]))
    if str(kind) in REPEATS:
        return (value[0] == 0 or not first) and fails_cleanly(value[2])
    return str(kind) in ONE_CHARACTER


def is_safe(pattern, flags=0):
    return all(map(fails_cleanly, possessive_rounds(_parser.parse(pattern, flags))))


def test_the_way_round_it_works():
    assert not is_safe("(?:(?!,).)++")
    assert is_safe("(?:(?!,).|(?!))++")
    assert re.match("(?:(?!,).|(?!))++", "ab,c")[0] == "ab"


def test_no_regex_of_ours_meets_it():
    unsafe = set()
    for file in (ROOT / "src").rglob("*.py"):
        if re.search(r"[)}](?:[*+?]|\{[\d,]+\})\+", file.read_text()):
            for pattern, flags in patterns_of(file):
                with suppress(re.error):  # it is no regex
                    if "+" in pattern and not is_safe(pattern, flags):
                        unsafe.add((file.name, pattern))
    assert not unsafe
