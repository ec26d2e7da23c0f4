"""An agent's transcripts, which tell what its hooks leave out: steps, usage, API errors and interrupts."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic

from plugloom.adapters.common.decoder import is_busy
from plugloom.adapters.common.transcript import R, Transcript
from plugloom.model import events as ev
from plugloom.runtime.agent import Agent

KEPT_ENDED = 20


class Transcripts(Generic[R]):
    def __init__(self, agent: Agent, reader: Callable[[str | None], R]) -> None:
        self._agent, self._reader = agent, reader
        self.followed: dict[str | None, Transcript[R]] = {}
        """By subagent, with the main agent's under None."""
        self._since = time.time()
        self.turn_began = self._since if agent.status == "idle" else 0

    def follow(self, path: Path, subagent: str | None = None) -> None:
        if subagent in self.followed and self.followed[subagent].path == path:
            return
        self.followed[subagent] = Transcript(path, self._reader(subagent))
        ended = [name for name in self.followed if name and not is_busy(self._agent, name)]
        for name in ended[:-KEPT_ENDED]:
            del self.followed[name]

    def reader(self, subagent: str | None = None) -> R:
        """One that has read nothing, if no such transcript is known."""
        if subagent in self.followed:
            return self.followed[subagent].reader
        return self._reader(subagent)

    def writer(self, subagent: str | None) -> str | None:
        """Whose transcript has a subagent's records. Some CLIs keep them in the main agent's."""
        return subagent if subagent in self.followed else None

    def news(self, writer: str | None, *, at_work: bool = False) -> Iterator[ev.Event]:
        """A transcript's new events that still hold. `at_work` says that a hook has just shown its writer to be."""
        if writer not in self.followed:
            return
        found = self.followed[writer].advance()
        found = [(when, event) for when, event in found if not isinstance(event, ev.TokensUsed) or when >= self._since]
        last = {event.subagent: event for _, event in found}
        for when, event in found:
            busy = is_busy(self._agent, event.subagent)
            if isinstance(event, ev.TurnEnded | ev.SubagentEnded):
                # Of what happened before this link, only a last word counts: the turn ended while the host was away.
                is_news = when >= self._since or event is last[event.subagent]
                lagged = isinstance(event, ev.TurnEnded) and when < self.turn_began
                holds = busy and is_news and not lagged
            elif isinstance(event, ev.Stepped):
                holds = when >= self._since and (busy or (at_work and event.subagent == writer))
            else:
                holds = when >= self._since
            if holds:
                yield event
