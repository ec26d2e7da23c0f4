"""The rules of one file, ready to be matched."""

from collections.abc import Sequence

from . import words
from .index import Index
from .matching.conditions import Check, Would, every
from .problems import Problem
from .rule import Rule

MOST_RULES = 10_000


class RuleSet:
    """What loading a file gave. With an error in `problems`, `rules` holds those that loaded all the same."""

    def __init__(self, rules: Sequence[Rule] = (), problems: Sequence[Problem] = ()) -> None:
        self.rules = rules
        self.problems = list(problems)
        """Can grow: a pattern that backtracks shows itself only in use."""
        self.loads = not self.errors
        self.index = Index(rules)
        self.words = words.needed_by(rules)
        watches = {(watch.name, watch.when): watch for rule in rules for watch in rule.watches}
        self.watches = Index(list(watches.values()))
        outer = (condition for rule in (*rules, *watches.values()) for condition in rule.conditions)
        conditions = [each for condition in outer for each in every(condition)]
        self.weight = max((each.matcher.weight for each in conditions if isinstance(each, Check)), default=1)
        """The most steps that one of its tests can take for a character of text."""
        self.looks_into = {command for each in conditions if isinstance(each, Would) for command in each.commands}
        """The commands for which a rule looks at files."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_error]
