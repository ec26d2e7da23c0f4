"""A link is the line to one running agent."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path
from typing import Any, Protocol

from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.entry import Line
from plugloom.model.errors import NotFound
from plugloom.model.events import Event, Noted, ToolCall, ToolCalled
from plugloom.model.rules import Ruling
from plugloom.runtime import pipeline
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Link, OwnHook

from .arguments import Grammar
from .encoder import Encoder
from .launch import Launch
from .notes import Notes
from .rules import RulesReader

TRUST_LOOK_SECONDS = 0.5


class Cli(Protocol):
    """What a link needs of its adapter."""

    name: str
    title: str
    grammar: Grammar

    def support(self, capability: Capability) -> Support: ...


class EventObserver(Protocol):
    async def before(self, event: Event) -> None: ...


class AgentLink(Link):
    """The line to one agent. A CLI's own link names its parts: a decoder, an encoder and a rules reader."""

    rules_type = RulesReader
    encoder = Encoder({})
    held_routes: Collection[str] = ()
    """Routes that keep a request open. They are cancelled when the CLI hangs up."""
    branch_off: Callable[[Path, Notes], Awaitable[Launch]]
    """Set by the host. It makes an agent, given its folder and `notes`, for a conversation that the CLI has begun."""
    starts_untrusted = False
    """The CLI begins its conversation while it still asks whether the folder is trusted."""
    no_dialog_after: Collection[str] = ("deny",)
    """The rulings whose place a forced dialog could take."""
    observer: EventObserver | None = None
    """Set by the host, which has to keep up with the agent's conversation and folder before plugins hear an event."""

    def __init__(self, adapter: Cli, board: Board, agent: Agent, launch: Launch) -> None:
        self.adapter, self.board, self.agent, self.launch = adapter, board, agent, launch
        self.rules = self.rules_type(launch, agent.project)
        self.effects = self.encoder.effects
        self.closed = False
        if launch.terminal:
            board.start(self._wait_for_trust())

    async def receive(self, route: str, body: Any) -> Any:
        """Answer `POST /agent/<route>`. None gives an empty 200, bytes go as they are, and all else goes as JSON."""
        raise NotFound(f"There is no route {route!r} for {self.adapter.title}.")

    async def dispatch(
        self, event: Event, encode: pipeline.Encoder | None = None, latest: float = math.inf
    ) -> Decision:
        """The one way in which a link changes anything about its agent. With no `encode`, the CLI does not wait."""
        if self.observer:
            await self.observer.before(event)
        return await pipeline.handle(self.board, self.agent, event, encode, latest)

    def record(self, kind: str, text: str) -> None:
        """Put into the journal something that plugins could not see."""
        self.board.record(self.agent, Line("", kind, text))

    def record_missed(self, calls: int) -> None:
        if calls == 1:
            self.record("missed", "1 tool call went by with no host, so no plugin could stop it.")
        elif calls:
            self.record("missed", f"{calls:,} tool calls went by with no host, so no plugin could stop them.")

    def support(self, capability: Capability) -> Support:
        if lacking := self.launch.notes.lacks.get(capability):
            return Support("no", lacking)
        support = self.adapter.support(capability)
        if capability is Capability.DIALOG and support.level != "no" and self.is_headless():
            return Support(
                "no", "Nobody is there to answer a headless run, so a call that a card asks about is refused."
            )
        if support.level == "launch" and capability in self.launch.wanted:
            return Support("partly" if support.note else "live", support.note, support.lasting)
        return support

    def is_headless(self) -> bool:
        return self.launch.notes.headless or not self.launch.terminal

    async def ruling(self, call: ToolCall, cwd: Path | None) -> Ruling:
        self.notice_new_rules()
        return self.rules.ruling(call, cwd or self.agent.cwd)

    async def rewrite_ruling(self, original: ToolCalled, rewritten: ToolCall) -> Ruling:
        self.notice_new_rules()
        if reason := self.no_rewrite(original, rewritten):
            return Ruling("unsure", reason)
        return self.rules.rewrite_ruling(original.call, rewritten, original.cwd or self.agent.cwd)

    def approves_by_flag(self) -> bool:
        return Capability.APPROVE in self.launch.wanted and self.support(Capability.APPROVE).lasting

    def flag_ruling(self, event: ToolCalled) -> Ruling:
        return self.rules.ruling(event.call, event.cwd or self.agent.cwd)

    def no_rewrite(self, original: ToolCalled, rewritten: ToolCall) -> str | None:
        """Why the CLI cannot take this rewrite, whatever the person's rules say."""
        return None

    def no_dialog(self, event: ToolCalled) -> str | None:
        """In some CLIs a forced dialog would take the place of the denial."""
        ruling = self.rules.ruling(event.call, event.cwd or self.agent.cwd)
        return ruling.cause if ruling.says in self.no_dialog_after else None

    def unread(self) -> Sequence[str]:
        return self.rules.unread()

    def own_hooks(self) -> Sequence[OwnHook]:
        return self.rules.own_hooks()

    def notice_new_rules(self) -> None:
        """What the CLI can do, and so each arrow's state, depends on them."""
        if self.rules.changed():
            self.board.rewire(self.agent)

    def session(self) -> str:
        """The conversation to resume, or empty if there is none. A CLI cannot resume what it has not yet saved."""
        if self.agent.transcript and not self.agent.transcript.exists():
            return ""
        return self.agent.session

    def outlives_launcher(self) -> bool:
        """Whether the conversation goes on in another process, though the launched one has exited."""
        return False

    async def measure(self) -> None:
        """Bring the agent's cost and context up to date, where the CLI has to be asked for them."""

    async def read_rest(self) -> None:
        """The CLI has exited. Take in what it wrote after its last event."""

    def close(self) -> None:
        """The agent has ended, or is being restarted with a new link."""
        self.closed = True

    def asks_for_trust(self) -> bool:
        """Whether the CLI has yet to be told that the person trusts the folder. It reports nothing until then."""
        return False

    async def _wait_for_trust(self) -> None:
        if self.agent.session or not self.asks_for_trust():
            return
        await self.dispatch(Noted(status="waiting"))
        while not self.closed and self.agent.status == "waiting" and not self.agent.in_turn:
            if (self.starts_untrusted or not self.agent.session) and self.asks_for_trust():
                await asyncio.sleep(TRUST_LOOK_SECONDS)
            else:
                await self.dispatch(Noted(status="idle"))
