"""The words without which no rule can match a call that only reads. A CLI need not wait on calls that have none."""

import re
from collections.abc import Iterable, Iterator

from plugloom import shell

from .matching.conditions import Check, Condition, Runs, Would
from .matching.facts import STATUS, TESTS
from .matching.matchers import REGEX_TOKEN
from .rule import Rule

_WORD = re.compile(r"[A-Za-z0-9]+")
_PROGRAM = re.compile(r"[\w.+-]+", re.ASCII)
_LONG_ESCAPE = re.compile(r"\\[pPx]\{\^?\w+\}|\\[pP]\w|\\x\w\w|\\[0-7]+|(\\.)", re.DOTALL)
"""Its group takes each short escape, so that `\\\\x61` is not read as a long one."""
_REPEAT = re.compile(r"\{[\d,]*\}")
_OPTIONAL = re.compile(r"\w *[?*]")
"""Also across spaces, as in `a(?i)*` it is the letter that repeats."""


def needed_by(rules: Iterable[Rule]) -> set[str] | None:
    """One of these is in the tool's name, the input or the result whenever a rule matches. None if any call may."""
    words: set[str] = set()
    for rule in rules:
        if rule.when != "after_tool" or (rule.tools and rule.tools <= {"Edit", "Write"}):
            continue
        choices = [choice for condition in rule.conditions for choice in _choices(condition)]
        best = max(choices, key=lambda choice: min(map(len, choice)), default=rule.tools)
        if not best:
            return None
        words.update(best)
    return words


def _choices(condition: Condition) -> Iterator[frozenset[str]]:
    """Sets of words, of each of which the call holds one if the condition holds."""
    if isinstance(condition, Runs | Would):
        programs = frozenset(shell.Invocation.parse(command).program for command in condition.commands)
        if programs and all(map(_PROGRAM.fullmatch, programs)):
            yield programs
    elif isinstance(condition, Check) and not condition.matcher.negated and condition.field not in (STATUS, TESTS):
        words = [_longest_word(branch) for branch in _branches(condition.matcher.expression or "")]
        if all(words):
            yield frozenset(words)


def _branches(expression: str) -> list[str]:
    """An RE2 expression's alternatives, with a space for each escape, class and group, and for what is optional."""
    expression = _LONG_ESCAPE.sub(lambda escape: escape[1] or r"\d", expression)
    branches, depth, in_class = [""], 0, False
    for token in REGEX_TOKEN.findall(expression):
        if in_class:
            in_class = token not in ("]", "[]", "[^]")
        elif token.startswith("["):
            in_class = not token.startswith("[:")
        elif token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif token == "|" and not depth:
            branches.append("")
            continue
        is_plain = len(token) == 1 and token != ")" and not depth and not in_class
        branches[-1] += token if is_plain else " "
    return [_OPTIONAL.sub(" ", _REPEAT.sub("?", branch)) for branch in branches]


def _longest_word(text: str) -> str:
    return max(_WORD.findall(text), key=len, default="")
