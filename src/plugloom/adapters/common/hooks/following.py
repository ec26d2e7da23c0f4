"""The part of a hook link that reads transcripts, for what hooks leave out: steps, API errors, interrupts."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from plugloom.adapters.base import Adapter, AgentLink, Launch
from plugloom.adapters.common.transcript import Transcript
from plugloom.model.decide import Decision
from plugloom.model.events import Event, Prompted, Stepped, SubagentEnded, TurnEnded
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Message, Unavailable

LOOK_SECONDS = 0.5
KEPT_TRANSCRIPTS = 20


class FollowingLink(AgentLink):
    transcript_type: type[Transcript] | None = None
    counts_steps = False
    """The transcript is current at each hook, so its `Stepped` events count. Otherwise they only give the tokens."""

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.transcripts: dict[str | None, Transcript] = {}
        """By subagent, with the main agent's under None."""
        self._since = self.turn_began = time.time()
        if agent.status != "idle":
            self.turn_began = 0
        self._looking: asyncio.Task[None] | None = None
        self._closed = False
        if agent.transcript:
            self.follow(agent.transcript)
        for name in filter(self.is_busy, agent.subagents):
            if path := self.transcript_of(name):
                self.follow(path, name)

    def transcript_of(self, subagent: str) -> Path | None:
        """Where a subagent's own transcript is, if that can be told without a hook."""
        return None

    def follow(self, path: Path, subagent: str | None = None) -> None:
        if subagent is None:
            self.agent.transcript = path
        known = self.transcripts.get(subagent)
        if self.transcript_type and not (known and known.path == path):
            self.transcripts[subagent] = self.transcript_type(path, subagent)
            for name in [name for name in self.transcripts if name and not self.is_busy(name)][:-KEPT_TRANSCRIPTS]:
                del self.transcripts[name]

    def is_busy(self, subagent: str | None) -> bool:
        if subagent is None:
            return self.agent.in_turn
        return subagent in self.agent.subagents and self.agent.subagents[subagent].ended is None

    def not_waiting(self, subagent: str | None) -> None:
        """The dialog that core expects is not there, or has been answered."""
        if subagent in self.agent.subagents and self.agent.subagents[subagent].status == "waiting":
            self.agent.subagents[subagent].status = "running"
        if self.agent.status == "waiting" and all(sub.status != "waiting" for sub in self.agent.subagents.values()):
            self.set_status("working")

    async def catch_up(self, subagent: str | None, *, working: bool = False) -> None:
        """Dispatch a transcript's new events. `working` says that a hook has just shown its writer to be at work."""
        news = self.transcripts[subagent].advance() if subagent in self.transcripts else []
        last = {event.subagent: event for _, event in news}
        for when, event in news:
            ending = isinstance(event, TurnEnded | SubagentEnded)
            # Of what happened before this link, only a last word counts: the turn ended while the host was away.
            if when < self._since and not (ending and event is last[event.subagent]):
                continue
            if isinstance(event, TurnEnded) and when < self.turn_began:  # the file lagged behind the next prompt
                continue
            if isinstance(event, Stepped) and not self.counts_steps:
                self._add_tokens(event)
                continue
            due = self.is_busy(event.subagent) or (working and not ending and event.subagent == subagent)
            if due or not (ending or isinstance(event, Stepped)):
                await self.learn(event)

    async def dispatch(self, event: Event, *, waiting: bool = True) -> Decision:
        if isinstance(event, Prompted) and event.subagent is None:
            self.turn_began = time.time()
        return await super().dispatch(event, waiting=waiting)

    async def learn(self, event: Event) -> None:
        """Dispatch an event that no hook waits on."""
        await self.dispatch(event, waiting=False)

    async def look(self) -> None:
        """Find out what has happened without a hook. It is called twice a second, and only while the agent works."""
        for name in [name for name in self.transcripts if name is None or self.is_busy(name)]:
            await self.catch_up(name)

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        if self.transcript_type is None:
            raise Unavailable(f"{self.adapter.title}'s conversation cannot be read.")
        writer = subagent if subagent in self.transcripts else None
        await self.catch_up(writer)
        return self.transcripts[writer].messages(subagent, last) if writer in self.transcripts else []

    def refresh(self) -> None:
        if self._at_work() and (self._looking is None or self._looking.done()):
            self._looking = self.board.start(self._keep_looking())

    def close(self) -> None:
        self._closed = True

    def _add_tokens(self, step: Stepped) -> None:
        if step.usage and (sub := self.agent.subagents.get(step.subagent or "")):
            sub.tokens = (sub.tokens or 0) + step.usage.total
            self.board.changed(self.agent, redraw=True)

    def _at_work(self) -> bool:
        return not self._closed and self.agent.status in ("working", "waiting")

    async def _keep_looking(self) -> None:
        while self._at_work():
            await asyncio.sleep(LOOK_SECONDS)
            if self._at_work():
                await self.look()
