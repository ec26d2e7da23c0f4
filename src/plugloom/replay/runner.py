"""Plays transcripts to a plugin through the real core, and counts what would have gone into the journal."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from plugloom.adapters.common.gateway_names import with_plain_call
from plugloom.adapters.common.history import Reading, Timed
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.effects import EFFECTS
from plugloom.model.entry import Entry
from plugloom.model.events import EVENTS, Event, Prompted, Started, ToolCalled, ToolFinished, TurnEnded
from plugloom.model.facts import Facts
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import one_line
from plugloom.runtime.agent import Agent, Arrow
from plugloom.runtime.board import Board
from plugloom.runtime.card import Card
from plugloom.runtime.health import health
from plugloom.runtime.link import Link, Message
from plugloom.runtime.pipeline import carry_all, handle
from plugloom.runtime.services import Pending, SavedArrow
from plugloom.worktrees import EditTools

from .copies import Copies
from .finding import Found
from .report import Example, Report

_NOT_EFFECTS = ("on", "off", "recovered")
_YIELD_EVERY = 200


@dataclass
class Replay:
    card: Card
    options: Mapping[str, Any]
    report: Report
    scratch: Path
    """The plugin's data folder, in place of its real one."""
    since: float = 0
    """Earlier events are played, for the sake of the plugin's memory, but not counted."""
    deadline: float = float("inf")
    """On the monotonic clock."""
    progress: Callable[[int], object] = lambda _: None
    """Hears how many bytes have been read."""
    _copies: Copies = field(default_factory=Copies)

    async def run(self, conversations: Iterable[Found]) -> None:
        reading = Reading()
        past, arrow = _Past(self.scratch, self.report), None
        for found in conversations:
            earlier, arrow = arrow, await self._draw(found, past)
            if earlier:  # only now, so that what it has compiled serves the next one too
                await past.board.disconnect(earlier.agent, "ended")
            await self._play(found, arrow, past, reading)
            if not self.report.complete:
                break
        if arrow:
            await past.board.disconnect(arrow.agent, "ended")
        self.report.damaged += reading.damaged
        self.report.skipped_files += reading.unreadable_files
        self.report.unread_calls += reading.unread_calls

    async def _draw(self, found: Found, past: "_Past") -> Arrow:
        board, conversation, name = past.board, found.conversation, found.conversation.id
        agent = Agent(name, name, found.cli, conversation.cwd, *found.place, link=_Recording())
        agent.env, agent.transcript = os.environ, conversation.path
        board.agents, board.cards[self.card.name] = {name: agent}, self.card
        past.transcript, past.time, past.event = str(conversation.path), conversation.changed, Started()
        self.report.transcripts[found.cli] += 1
        return await board.draw(agent, self.card.name, self.options, cwd=str(Path.cwd()))

    async def _play(self, found: Found, arrow: Arrow, past: "_Past", reading: Reading) -> None:
        agent, link = arrow.agent, arrow.agent.link
        assert isinstance(link, _Recording)
        past.label(arrow)
        self._copies.next_transcript()
        for number, (when, event) in enumerate(_events(found, reading)):
            past.time = when
            link.hear(event)
            past.counts = not self._copies.is_copy(past.time, event) and past.time >= self.since
            if number == 0:
                await past.play(agent, Started(session=agent.id))
            await past.play(agent, event)
            if isinstance(event, TurnEnded):
                agent.in_turn = False  # whatever the plugin said, this turn did end
            arrow.strikes.clear()
            if isinstance(event, ToolCalled) and past.counts:
                self.report.calls += 1
            if number % _YIELD_EVERY == 0:
                await asyncio.sleep(0)  # lets the plugin's background work run
                self.progress(reading.size)
                if time.monotonic() > self.deadline:
                    self.report.complete = False
                    break
        self.progress(reading.size)
        state, reason = health(arrow)
        self.report.worked |= state in ("live", "partly")
        if reason:
            self.report.problem(reason)


def _events(found: Found, reading: Reading) -> Iterator[Timed]:
    """As plugins would have got them. No transcript has the CLI's verdicts, so every call counts as allowed."""
    reading.time = found.conversation.changed
    for when, event in found.history.events(found.conversation, reading):
        if isinstance(event, ToolCalled):
            yield when, with_plain_call(replace(event, verdict="allow"))
        elif isinstance(event, EVENTS):
            yield when, with_plain_call(event)


class _Recording(Link):
    """A CLI that can do everything but reach a model."""

    effects = dict.fromkeys(EVENTS, EFFECTS)
    tell_limit = 1 << 30

    def __init__(self) -> None:
        self._messages: deque[tuple[str | None, Message]] = deque(maxlen=100)

    def hear(self, event: Event) -> None:
        match event:
            case Prompted():
                message = Message("user", event.text)
            case ToolCalled():
                message = Message("assistant", "", (event.call,))
            case ToolFinished():
                message = Message("tool", event.text[: self.output_limit])
            case TurnEnded():
                message = Message("assistant", event.answer)
            case _:
                return
        self._messages.append((event.subagent, message))

    def support(self, capability: Capability) -> Support:
        return Support("no", "A replay calls no model.") if capability == Capability.ASK else LIVE

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        return [message for speaker, message in self._messages if speaker == subagent][-last:]


class _Never:
    """A timer or a watch that never fires."""

    def cancel(self) -> None: ...

    def check(self) -> None: ...


class _Past:
    """Core's services, on the transcript's clock. Nothing is kept but the counts."""

    def __init__(self, scratch: Path, report: Report) -> None:
        self._scratch, self._report = scratch, report
        self._labels: Mapping[str, str] = {}
        self.time, self.transcript, self.counts = 0.0, "", True
        self.event: Event = Started()
        self.board = Board(self)
        self.board.files = EditTools(self.board)

    async def play(self, agent: Agent, event: Event) -> None:
        self.event = event
        await handle(self.board, agent, event, carry_all)

    def label(self, arrow: Arrow) -> None:
        """A plugin's `labels()` names the reasons that it can give, so that those it never gives are known."""
        self._labels = (arrow.plugin and arrow.runner.call("labels", getattr(arrow.plugin, "labels", dict))) or {}
        for name in self._labels.values():
            self._report.row(name)

    def record(self, entry: Entry) -> None:
        if entry.kind == "fault":
            self._report.problem(one_line(entry.reason, 500))
        elif entry.card and entry.kind not in _NOT_EFFECTS and self.counts:
            name = self._labels.get(entry.reason) or one_line(entry.reason, 200) or entry.kind
            example = Example(self.time, one_line(mask_secrets(_describe(self.event)), 200), self.transcript)
            self._report.count(name, entry.kind, entry.tokens or 0, example)

    def now(self) -> float:
        return self.time

    def call_later(self, seconds: float, callback: Callable[[], object]) -> _Never:
        return _Never()

    def watch(self, path: Path, callback: Callable[[], object]) -> _Never:
        return _Never()

    def data_dir(self, card: str) -> Path:
        return self._scratch

    def load_shared(self, card: str) -> bytes:
        return b"{}"

    def save_agent(self, facts: Facts, pending: Sequence[Pending]) -> None: ...
    def save_arrow(self, agent_id: str, arrow: SavedArrow) -> None: ...
    def switch_off(self, agent_id: str, card: str) -> None: ...
    def drop_arrow(self, agent_id: str, card: str) -> None: ...
    def save_shared(self, card: str, shared: bytes) -> None: ...


def _describe(event: Event) -> str:
    match event:
        case ToolCalled() | ToolFinished():
            return event.call.summary
        case Prompted():
            return f"prompt: {event.text[:300]}"
        case TurnEnded():
            return f"end of turn: {event.answer[:300]}"
    return event.handler
