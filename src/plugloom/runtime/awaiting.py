"""What a CLI has to wait on. For all else it goes on, and tells the host afterwards."""

from functools import lru_cache
from typing import NamedTuple

from plugloom.model.events import Event, PermissionAsked, ToolCalled

from .agent import Agent
from .arrow import Arrow


class Awaited(NamedTuple):
    events: set[type[Event]]
    """Some arrow can answer them, or text is waiting for them."""
    judges: list[Arrow]
    """The arrows that can answer `ToolCalled`."""

    def programs(self, *, to_rewrite: bool = False) -> list[str] | None:
        """The words of which a shell command must hold one for `ToolCalled` to get an answer. None is any call."""
        named = [arrow.plugin.programs for arrow in self.judges if arrow.plugin and arrow.rewrites >= to_rewrite]
        return None if None in named else _sorted(*map(frozenset, filter(None, named)))


def of(agent: Agent) -> Awaited:
    answering = [(arrow, kinds) for arrow in agent.arrows.values() if (kinds := arrow.awaited())]
    events = {kind for _, kinds in answering for kind in kinds}
    # An answer to any other event would be text that waits for a carrier, which may be the very next event.
    if agent.pending or events.difference(agent.link.carriers, (ToolCalled, PermissionAsked)):
        events.update(agent.link.carriers)
    return Awaited(events, [arrow for arrow, kinds in answering if ToolCalled in kinds])


@lru_cache(maxsize=32)
def _sorted(*words: frozenset[str]) -> list[str]:
    return sorted(map(str, frozenset().union(*words)))
