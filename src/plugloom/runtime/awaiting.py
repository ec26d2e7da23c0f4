"""What a CLI has to wait on, and for how long. For all else it goes on, and tells the host afterwards."""

from typing import NamedTuple

from plugloom.model.effects import Tell
from plugloom.model.events import Event, FilesChanged, PermissionAsked, ToolCalled, ToolFinished

from . import guard
from .agent import Agent, Arrow


class Awaited(NamedTuple):
    events: set[type[Event]]
    """Some arrow can answer them, or text is waiting for them."""
    around_writes: set[type[Event]]
    """Awaited too, but only of a call that may write."""
    judges: list[Arrow]
    """The arrows that can answer `ToolCalled`."""
    shortest_result: int
    """`ToolFinished` gets no answer for a result of fewer characters."""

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
    readers = [arrow.plugin for arrow, kinds in answering.items() if arrow.plugin and ToolFinished in kinds]
    shortest = min((plugin.shortest_result for plugin in readers), default=0)
    carriers = {kind for kind, effects in agent.link.effects.items() if Tell in effects}
    # An answer to any other event would be text that waits for a carrier, which may be the very next event.
    if agent.pending or events - carriers - {ToolCalled, PermissionAsked, FilesChanged}:
        events |= carriers
        shortest = 0
    judges = [arrow for arrow, kinds in answering.items() if ToolCalled in kinds]
    return Awaited(events, around_writes, judges, shortest)


def deadline(agent: Agent, kind: type[Event]) -> float:
    """The longest that a card which may answer this kind of event has asked for."""
    longest = guard.AWAIT_DEADLINE
    for arrow in agent.arrows.values():
        if arrow.plugin and arrow.plugin.deadline and arrow.active and kind in arrow.answerable:
            longest = max(longest, arrow.plugin.deadline)
    return longest
