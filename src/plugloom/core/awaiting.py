"""What a CLI has to wait on. For all else it goes on, and tells the host afterwards."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from .agent import Agent
from .events import Event, PermissionAsked, ToolCalled


class Awaited(NamedTuple):
    events: set[type[Event]]
    """Some arrow can answer them, or text is waiting for them."""
    programs: list[str] | None
    """The words of which a shell command must hold one for `ToolCalled` to get an answer. None is any call."""
    programs_to_rewrite: list[str] | None
    """The same for a `Rewrite`."""


def of(agent: Agent) -> Awaited:
    events: set[type[Event]] = set()
    named: list[Collection[str] | None] = []
    to_rewrite: list[Collection[str] | None] = []
    for arrow in agent.arrows.values():
        own = arrow.awaited()
        events.update(own)
        if ToolCalled in own and arrow.plugin:
            named.append(arrow.plugin.programs)
            if arrow.rewrites:
                to_rewrite.append(arrow.plugin.programs)
    # An answer to any other event would be text that waits for a carrier, which may be the very next event.
    if agent.pending or events.difference(agent.link.carriers, (ToolCalled, PermissionAsked)):
        events.update(agent.link.carriers)
    return Awaited(events, _union(named), _union(to_rewrite))


def _union(named: list[Collection[str] | None]) -> list[str] | None:
    return None if None in named else _sorted(*map(frozenset, filter(None, named)))


@lru_cache(maxsize=32)
def _sorted(*words: frozenset[str]) -> list[str]:
    return sorted(map(str, frozenset().union(*words)))
