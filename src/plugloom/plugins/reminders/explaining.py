"""Why each rule did or did not fire on a recent call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from plugloom import Aside

from .matching.facts import Facts
from .rule import Rule
from .ruleset import RuleSet

_MOST_LINES = 100


@dataclass(slots=True)
class Snapshot:
    """How things stood at one moment. Rules, history and cooldowns have all moved on by the time someone asks."""

    rulesets: Sequence[RuleSet]
    history: Mapping[str, int]
    matched: Mapping[Rule, str]
    """What kept each rule that matched from firing; "" if it fired."""
    findings: dict[object, str] = field(default_factory=dict)
    """What the files were found to hold."""

    def lines(self, moments: list[Facts]) -> Iterator[str]:
        """Those that matched come first, then those that came nearest."""
        for facts in moments:
            facts.history, facts.findings = self.history, self.findings
        for rule, held in self.matched.items():
            yield f"{rule.name}: " + (f"matched, but {held}" if held else _deed(rule))
        rest = [rule for each in self.rulesets for rule in each.rules if rule.when == moments[0].when]
        rest = [rule for rule in rest if rule not in self.matched]
        rest.sort(key=lambda rule: _is_for_other_tools(rule, moments))
        for rule in rest[:_MOST_LINES]:
            line = f"{rule.name}: {why_not(rule, moments) or 'would match, but did not see this call'}"
            yield Aside(line) if _is_for_other_tools(rule, moments) else line
        if len(rest) > _MOST_LINES:
            yield Aside(f"{len(rest) - _MOST_LINES:,} more rules did not match")


def _is_for_other_tools(rule: Rule, moments: Sequence[Facts]) -> bool:
    return bool(rule.tools) and not any(facts.tool in rule.tools for facts in moments)


def _deed(rule: Rule) -> str:
    if rule.asks:
        return "asked about it"
    return "blocked it" if rule.blocks else "fired"


def why_not(rule: Rule, moment: Sequence[Facts]) -> str:
    """The first failing condition on the part of a call that comes nearest, or "" if the rule matches one."""
    nearest = [facts for facts in moment if facts.tool in rule.tools] or moment
    misses = [rule.why_not(facts) for facts in nearest]
    return misses[0] if all(misses) else ""
