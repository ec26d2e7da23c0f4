"""A rule, whichever format it came from."""

from dataclasses import dataclass
from typing import Literal, get_args

from .matching.conditions import Condition
from .matching.facts import Facts, When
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
    max_times: int = 2
    """How often, in one turn, it may send the agent back to work."""
    watches: tuple["Rule", ...] = ()
    """The rules whose past matches its conditions ask about."""

    def matches(self, facts: Facts) -> bool:
        if facts.when != self.when or (self.tools and facts.tool not in self.tools):
            return False
        try:
            return all(condition.holds(facts) for condition in self.conditions)
        except CutOff:
            return False

    def why_not(self, facts: Facts) -> str:
        """The first condition that fails, or "" if none does."""
        if self.tools and facts.tool not in self.tools:
            return f"the tool must be {' or '.join(sorted(self.tools))}"
        try:
            return next((each.why_not(facts) for each in self.conditions if not each.holds(facts)), "")
        except CutOff as cut:
            return str(cut)
