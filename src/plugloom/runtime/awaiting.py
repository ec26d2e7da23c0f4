"""What a CLI has to wait on, and for how long. For all else it goes on, and tells the host afterwards."""

from typing import NamedTuple, Self

from plugloom.model.effects import Tell
from plugloom.model.events import Event, FilesChanged, PermissionAsked, Started, ToolCalled, ToolFinished, TurnEnded

from . import guard
from .agent import Agent, Arrow
from .plugin import Plugin

MOST_WORDS = 200
"""To look for more in a result would take longer than to ask."""


class Results(NamedTuple):
    """The results that one card may answer, as its `shortest_result` and `result_words` say."""

    shortest: int = 0
    words: list[str] | None = None

    @classmethod
    def of(cls, plugin: Plugin) -> Self:
        words = plugin.result_words
        if words is None or len(words) > MOST_WORDS:
            return cls(plugin.shortest_result)
        return cls(plugin.shortest_result, sorted(str(word).lower() for word in words))


class Awaited(NamedTuple):
    events: set[type[Event]]
    """Some arrow can answer them, or text is waiting for them."""
    around_writes: set[type[Event]]
    """Awaited too, but only of a call that may write."""
    judges: list[Arrow]
    """The arrows that can answer `ToolCalled`."""
    results: list[Results]
    """`ToolFinished` gets no answer for a result that is none of these."""

    def programs(self, *, to_rewrite: bool = False) -> list[str] | None:
        """The words of which a shell command must hold one for `ToolCalled` to get an answer. None is any call."""
        words: set[str] = set()
        for arrow in self.judges:
            if arrow.plugin is None or (to_rewrite and not arrow.rewrites):
                continue
            if arrow.plugin.programs is None:
                return None
            words.update(map(str, arrow.plugin.programs))
        return sorted(words)


def of(agent: Agent) -> Awaited:
    answering = {arrow: set(arrow.awaited()) for arrow in agent.arrows.values()}
    # A snapshot must come before the call. One that came late after it would credit it with the person's edits.
    around_writes: set[type[Event]] = {ToolCalled, ToolFinished} if agent.follows_files else set()
    for arrow, kinds in answering.items():
        if ToolCalled in kinds and not arrow.judges_reads:
            kinds.remove(ToolCalled)
            around_writes.add(ToolCalled)
    events = {kind for kinds in answering.values() for kind in kinds}
    if agent.link.approves_by_flag():
        events.add(ToolCalled)
    results = [Results.of(arrow.plugin) for arrow, kinds in answering.items() if arrow.plugin and ToolFinished in kinds]
    carriers = {kind for kind, effects in agent.link.effects.items() if Tell in effects}
    # An answer to any other event would be text that waits for a carrier, which may be the very next event.
    uncarried = events - carriers - {ToolCalled, PermissionAsked, FilesChanged}
    if agent.pending or uncarried:
        events |= carriers
    if agent.pending or uncarried - {Started, TurnEnded}:  # a CLI waits on those two, and so hears of their text
        results = [Results()]
    judges = [arrow for arrow, kinds in answering.items() if ToolCalled in kinds]
    return Awaited(events, around_writes, judges, results)


def deadline(agent: Agent, kind: type[Event]) -> float:
    """The longest that a card which may answer this kind of event has asked for."""
    longest = guard.AWAIT_DEADLINE
    for arrow in agent.arrows.values():
        if arrow.plugin and arrow.plugin.deadline and arrow.active and kind in arrow.answerable:
            longest = max(longest, arrow.plugin.deadline)
    return longest
