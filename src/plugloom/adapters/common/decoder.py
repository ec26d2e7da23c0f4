"""A decoder turns what one CLI sends into our events. It changes nothing about the agent in any other way."""

import math
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from plugloom.adapters.common.base import AgentLink
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.effects import Effect
from plugloom.runtime.agent import Agent

from .gateway_names import with_plain_call
from .records import Json


@dataclass
class Exchange:
    """One run of a hook, or one event of a bridge, and the reply to it."""

    name: str
    payload: Json
    until: float = math.inf
    """The time at which the CLI gives up on a reply. It is 0 if the CLI wants none."""
    subagent: str | None = None
    event: ev.Event | None = None
    """The event whose decision the CLI waits for."""
    reply: Json = field(default_factory=dict)
    began: float = field(default_factory=time.monotonic)

    @property
    def waiting(self) -> bool:
        return time.time() < self.until


class Decoder:
    """The method `on_tool_called` takes an exchange named `tool_called` or `ToolCalled`, and so on."""

    def __init__(self, link: AgentLink) -> None:
        self.link, self.agent, self.launch = link, link.agent, link.launch

    def knows(self, name: str) -> bool:
        return hasattr(self, _method(name))

    async def decode(self, exchange: Exchange) -> None:
        await getattr(self, _method(exchange.name))(exchange)

    async def ask(self, exchange: Exchange, event: ev.Event) -> Decision:
        """Send the event that an exchange is about. The decision becomes its reply, if the CLI still waits."""
        exchange.event = event = with_plain_call(replace(event, subagent=exchange.subagent))

        def encode(decision: Decision) -> set[type[Effect]]:
            if not exchange.waiting:
                return set()
            exchange.reply, carried = self.link.encoder.encode(event, decision)
            return carried

        if not exchange.waiting:
            return await self.link.dispatch(event)
        return await self.link.dispatch(event, encode, latest=exchange.began + self.link.longest_wait)

    async def report(self, event: ev.Event) -> None:
        """Send an event that the CLI does not wait on."""
        await self.link.dispatch(with_plain_call(event))

    def is_busy(self, subagent: str | None) -> bool:
        return is_busy(self.agent, subagent)

    async def note_context_limit(self, limit: object) -> None:
        if isinstance(limit, int) and limit != self.agent.context_limit:
            await self.report(ev.Noted(context_limit=limit))

    async def dialog_closed(self, subagent: str | None) -> None:
        """The dialog that an event announced has been answered, or never showed."""
        if self.agent.status == "waiting":
            await self.report(ev.DialogClosed(subagent=subagent))

    async def keep_only_dialogs(self, names: Collection[str]) -> None:
        """All other dialogs that have a name are over."""
        for asked in [dialog.asked for dialog in self.agent.dialogs]:
            if asked.dialog and asked.dialog not in names:
                await self.report(ev.DialogClosed(dialog=asked.dialog, subagent=asked.subagent))

    async def take_open_dialogs(self, events: list[Json]) -> None:
        """From a bridge's `hello`: what the host has missed while it was away."""
        await self.keep_only_dialogs([event["dialog"] for event in events])
        for event in events:
            if not self.agent.dialogs.knows(event["dialog"]):
                await self.decode(Exchange(event.get("name", "permission_asked"), event, until=0))

    async def dialogs_closed(self) -> None:
        """No dialog is open, whoever it was for."""
        for subagent in {None, *self.agent.dialogs.askers()}:
            await self.dialog_closed(subagent)


def is_busy(agent: Agent, subagent: str | None) -> bool:
    if subagent is None:
        return agent.in_turn
    return subagent in agent.subagents and agent.subagents[subagent].ended is None


def _method(name: str) -> str:
    return "on_" + re.sub(r"\B(?=[A-Z])", "_", name).lower()
