"""What an arrow remembers between events. Both parts work in place on plain dicts, which the host saves."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from .matching.matchers import encode
from .rule import Rule

_MOST_SPEAKERS = 100


@dataclass
class History:
    """What the rules' watches have seen: for each, the number of the last moment that it matched."""

    seen: dict[str, int] = field(default_factory=dict)

    def note(self, watches: Iterable[Rule]) -> None:
        """These watches have matched one moment."""
        self.seen.update(dict.fromkeys((watch.name for watch in watches), max(self.seen.values(), default=0) + 1))


@dataclass(frozen=True, slots=True)
class Clock:
    """Where the agent, or one subagent, stands: its context, and the model calls that it has made."""

    speaker: str
    context: str
    step: int


@dataclass
class Cooldowns:
    """The step at which each message was last given, apart for the agent and each subagent."""

    speakers: dict[str, Any]

    def wait(self, rule: Rule, clock: Clock) -> str:
        """Why the rule may not speak now, or "" if it may."""
        context, steps = self.speakers.get(clock.speaker, (None, {}))
        last = steps.get(key(rule)) if context == clock.context else None
        if last is None:
            return ""
        if rule.when == "start":
            return "it has spoken in this context"
        if last <= clock.step < last + rule.cooldown:
            return f"it is cooling down: {clock.step - last} of {rule.cooldown} model calls have passed"
        return "it has spoken for this model call" if 0 < last == clock.step else ""

    def start(self, rule: Rule, clock: Clock) -> None:
        context, steps = self.speakers.pop(clock.speaker, (None, {}))
        kept = steps if context == clock.context else {}
        self.speakers[clock.speaker] = [clock.context, {**kept, key(rule): clock.step}]
        if len(self.speakers) > _MOST_SPEAKERS:
            del self.speakers[next(speaker for speaker in self.speakers if speaker)]


def key(rule: Rule) -> str:
    """A rule whose message changes is a new rule."""
    return f"{rule.name}:{crc32(encode(rule.message)):x}"
