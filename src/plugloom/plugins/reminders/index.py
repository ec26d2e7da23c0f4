"""Finds the few rules worth testing, so that a thousand cost little more than a hundred.

Each rule is filed under its moment, its tools, and the condition that promises to rule out most. One pass over a
field then finds the literal text that those conditions need. That is an `re2.Filter`, which is an `re2.Set` of
literals: a set of the whole expressions can need a new automaton state for every byte of a long text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from time import thread_time

import re2

from plugloom import shell

from .matching import globs
from .matching.conditions import Check, Runs, Would
from .matching.facts import COMMANDS, STATUS, Facts, Field, as_text
from .matching.matchers import RE2_OPTIONS, encode
from .rule import Rule

_Clue = tuple[Field, str]
"""An expression that is found in the field whenever the rule matches."""
_WORD = re.compile(r"\\(?:[pPx]\{\w+\}|[pP].|.)|\[[^\]]*\]|\(\?\w*[:)]|(\w+)")


class Index:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.whens = {rule.when for rule in rules}
        clues = [list(_clues(rule)) for rule in rules]
        shared_by = Counter(clue for each in clues for clue in each)
        filed: dict[tuple[str, str], dict[int, _Clue | None]] = defaultdict(dict)
        for number, rule in enumerate(rules):
            best = min(clues[number], key=lambda clue: (shared_by[clue], -_literal_length(clue[1])), default=None)
            for tool in rule.tools or [""]:
                filed[rule.when, tool][number] = best
        self._shelves: dict[tuple[str, str], list[_Shelf]] = {key: [_Shelf(filed[key])] for key in filed}
        for (when, tool), shelves in self._shelves.items():
            shelves += self._shelves.get((when, ""), ()) if tool else ()

    def matches(self, facts: Facts, deadline: float = inf) -> list[Rule]:
        """The rules that match, in their order. None is tested after `deadline`, in this thread's CPU time."""
        return [rule for rule in self.candidates(facts) if thread_time() < deadline and rule.matches(facts)]

    def candidates(self, facts: Facts) -> list[Rule]:
        numbers: list[int] = []
        for shelf in self._shelves.get((facts.when, facts.tool)) or self._shelves.get((facts.when, "")) or ():
            numbers += shelf.always
            for field, prefilter, filed in shelf.filters:
                text = encode("\n".join(map(as_text, field.read(facts))))
                for hit in prefilter.Match(text, True) or ():
                    numbers += filed[hit]
        return [self.rules[number] for number in sorted(numbers)] if numbers else []


class _Shelf:
    """The rules of one moment and one tool, or any tool. Each is in `always` or behind one filter."""

    def __init__(self, rules: dict[int, _Clue | None]) -> None:
        self.always = [number for number, clue in rules.items() if clue is None]
        self.filters: list[tuple[Field, re2.Filter, list[list[int]]]] = []
        fields: dict[Field, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, clue in rules.items():
            if clue:
                fields[clue[0]][clue[1]].append(number)
        for field, expressions in fields.items():
            try:
                self.filters.append((field, _compile(expressions), list(expressions.values())))
            except re2.error:  # too much literal text for one automaton
                self.always += [number for numbers in expressions.values() for number in numbers]


def _compile(expressions: Iterable[str]) -> re2.Filter:
    prefilter = re2.Filter()
    for expression in expressions:
        prefilter.Add(encode(expression), RE2_OPTIONS)
    prefilter.Compile()
    return prefilter


def _clues(rule: Rule) -> Iterator[_Clue]:
    for condition in rule.conditions:
        if isinstance(condition, Runs | Would):
            yield COMMANDS, "|".join(map(_command_clue, condition.commands))
        elif isinstance(condition, Check) and not condition.matcher.negated:
            expression = condition.matcher.expression
            if expression and condition.field != STATUS:
                yield condition.field, expression


def _command_clue(command: str) -> str:
    wanted = shell.Invocation.parse(command)
    words = [word for word in (wanted.program, *wanted.operands) if not re.search(r"[*?\[]", word)]
    return ".*".join(map(globs.literal, words))


def _literal_length(expression: str) -> int:
    return sum(map(len, _WORD.findall(expression)))
