"""What must hold for a rule to match. Each condition can also say why it did not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from plugloom import shell

from ..outcomes import CannotTell, Site
from ..problems import listed, quote
from .facts import Facts, Field
from .matchers import Matcher, encode


class Condition(Protocol):
    def holds(self, facts: Facts) -> bool: ...

    def why_not(self, facts: Facts) -> str: ...


@dataclass(frozen=True, slots=True)
class Check:
    """One of a field's values passes a test. A missing field passes none, negated or not."""

    field: Field
    matcher: Matcher

    def holds(self, facts: Facts) -> bool:
        texts = facts.texts(self.field)
        if self.field.is_one_value and self.matcher.negated:
            return bool(texts) and all(map(self.matcher, texts))
        return any(map(self.matcher, texts))

    def why_not(self, facts: Facts) -> str:
        return f"{self.field.name} must {self.matcher}" if facts.texts(self.field) else f"{self.field.name} is missing"


@dataclass(frozen=True, slots=True)
class Runs:
    """The command line runs one of these commands, by a real parse."""

    commands: tuple[str, ...]
    dry_runs: bool = True
    when_unsure: bool = False
    """It holds, too, where a command's words occur in a part of the line that is in doubt."""

    def holds(self, facts: Facts) -> bool:
        return self._is_seen(facts) or bool(self.doubt(facts))

    def why_not(self, facts: Facts) -> str:
        return f"the command must run {' or '.join(map(quote, self.commands))}"

    def doubt(self, facts: Facts) -> str:
        """Why it holds although none of its commands was seen."""
        return _doubt(facts, self.commands) if self.when_unsure and not self._is_seen(facts) else ""

    def _is_seen(self, facts: Facts) -> bool:
        return any(shell.runs(facts.line, command, dry_runs=self.dry_runs) for command in self.commands)


@dataclass(frozen=True, slots=True)
class Would:
    """The command line would do something to the files as they are now, or it cannot be ruled out."""

    verb: str
    commands: tuple[str, ...]
    """The only commands that can do it."""
    judge: Callable[[str, Site | None], list[str]]
    """Gives the things that the line would do it to."""
    matchers: tuple[Matcher, ...] = ()
    """Only the things that pass these count."""
    in_doubt: tuple[str, ...] = ()
    """The commands for which it holds, too, where their words occur in a part of the line that is in doubt."""

    def holds(self, facts: Facts) -> bool:
        return bool(self.finding(facts))

    def why_not(self, facts: Facts) -> str:
        return f"the command would {self.verb} nothing that counts"

    def finding(self, facts: Facts) -> str:
        """A sentence on what it would do, or "" if it would not."""
        if self not in facts.findings:
            facts.findings[self] = self._look(facts)
        return facts.findings[self]

    def _look(self, facts: Facts) -> str:
        try:
            things = self.judge(facts.line, facts.site)
            things = [thing for thing in things if all(matcher(encode(thing)) for matcher in self.matchers)]
            if not things and (doubt := _doubt(facts, self._unjudged(facts.line))):
                raise CannotTell(doubt)
        except CannotTell as cause:
            return f"What it would {self.verb} cannot be told: {str(cause).rstrip('.') or 'no files are at hand'}."
        return f"It would {self.verb}: {listed(things)}." if things else ""

    def _unjudged(self, line: str) -> tuple[str, ...]:
        """In a line that was read in full, a command that was seen accounts for its own words."""
        if not shell.parse(line).complete:
            return self.in_doubt
        return tuple(command for command in self.in_doubt if not shell.runs(line, command))


def _doubt(facts: Facts, commands: tuple[str, ...]) -> str:
    return next(filter(None, (shell.may_run(facts.line, command) for command in commands)), "")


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


def every(condition: Condition) -> tuple[Condition, ...]:
    """The condition, or those that an exception is made of."""
    return condition.conditions if isinstance(condition, Unless) else (condition,)
