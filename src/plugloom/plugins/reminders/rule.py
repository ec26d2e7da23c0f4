"""A rule, whichever format it came from."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal, get_args

from .matching.conditions import Check, Condition, Runs, Would, every
from .matching.facts import TESTS, Facts, When
from .matching.matchers import CutOff

Target = Literal["system", "session", "conversation", "suffix_system"]
TARGETS: tuple[Target, ...] = get_args(Target)
"""In the order in which their messages reach the model."""


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    name: str
    when: When
    tools: frozenset[str] = frozenset()
    """The only tools that it can match; empty for any."""
    conditions: tuple[Condition, ...] = ()
    message: str = ""
    target: Target = "conversation"
    cooldown: int = 0
    blocks: bool = False
    """It is a guard: what it matches does not simply go ahead."""
    asks: bool = False
    """It is a guard that leaves the call to the person."""
    max_times: int = 2
    """How often, in one turn, it may send the agent back to work."""
    watches: tuple["Rule", ...] = ()
    """The rules whose past matches its conditions ask about."""
    identity: str = ""
    """Stands for all that its file says of it, so that a change of the rule shows."""

    @property
    def reads_tests(self) -> bool:
        checks = (check for condition in self.conditions for check in every(condition))
        return any(isinstance(check, Check) and check.field == TESTS for check in checks)

    def matches(self, facts: Facts) -> bool:
        if facts.when != self.when or (self.tools and facts.tool not in self.tools):
            return False
        try:
            return all(condition.holds(facts) for condition in self.conditions)
        except CutOff:
            return False

    def doubt(self, facts: Facts) -> str:
        """Of a rule that matches: why the command could not be read, if that is what it matches by."""
        return "".join(each.doubt(facts) for each in self.conditions if isinstance(each, Runs))

    def finding(self, facts: Facts) -> str:
        """Of a rule that matches: what the command would do."""
        return " ".join(each.finding(facts) for each in self.conditions if isinstance(each, Would))

    def why_not(self, facts: Facts) -> str:
        """The first condition that fails, or "" if none does."""
        if self.tools and facts.tool not in self.tools:
            return f"the tool must be {' or '.join(sorted(self.tools))}"
        try:
            return next((each.why_not(facts) for each in self.conditions if not each.holds(facts)), "")
        except CutOff as cut:
            return str(cut)


def identity(written: Any) -> str:
    """The same for rules that say the same, however their files are laid out."""
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:16]
