"""What must hold for a rule to match. Each condition can also say why it did not."""

from dataclasses import dataclass
from typing import Protocol

from plugloom import shell

from ..problems import quote
from .facts import Facts, Field, as_text
from .matchers import Matcher


class Condition(Protocol):
    def holds(self, facts: Facts) -> bool: ...

    def why_not(self, facts: Facts) -> str: ...


@dataclass(frozen=True, slots=True)
class Check:
    """One of a field's values passes a test. A missing field passes none, negated or not."""

    field: Field
    matcher: Matcher

    def holds(self, facts: Facts) -> bool:
        return any(map(self.matcher, facts.texts(self.field)))

    def why_not(self, facts: Facts) -> str:
        return f"{self.field.name} must {self.matcher}" if facts.texts(self.field) else f"{self.field.name} is missing"


@dataclass(frozen=True, slots=True)
class Runs:
    """The command line runs one of these commands, by a real parse."""

    commands: tuple[str, ...]

    def holds(self, facts: Facts) -> bool:
        line = as_text(facts.args.get("command"))
        return any(shell.runs(line, command) for command in self.commands)

    def why_not(self, facts: Facts) -> str:
        return f"the command must run {' or '.join(map(quote, self.commands))}"


@dataclass(frozen=True, slots=True)
class Unless:
    """An exception: fails when all of its conditions hold. `key` is what the file calls it."""

    key: str
    conditions: tuple[Condition, ...]

    def holds(self, facts: Facts) -> bool:
        return not all(condition.holds(facts) for condition in self.conditions)

    def why_not(self, facts: Facts) -> str:
        return f"its {self.key} applies"


@dataclass(frozen=True, slots=True)
class SoFar:
    """One watch has matched, and another has not since. Either may be left out."""

    happened: str | None
    not_since: str | None
    """Watches go by their descriptions, so what they saw outlives a reload."""

    def holds(self, facts: Facts) -> bool:
        return not self.why_not(facts)

    def why_not(self, facts: Facts) -> str:
        since = facts.history.get(self.happened, -1) if self.happened else 0
        if since < 0:
            return f"there has been no {self.happened}"
        if self.not_since and facts.history.get(self.not_since, -1) >= since:
            return f"{'since then, ' if self.happened else ''}there has been a {self.not_since}"
        return ""


def weight(condition: Condition) -> int:
    if isinstance(condition, Unless):
        return max(map(weight, condition.conditions), default=1)
    return condition.matcher.weight if isinstance(condition, Check) else 1
