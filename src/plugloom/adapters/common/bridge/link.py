"""The link of a CLI with a bridge."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

from plugloom.adapters.common.base import Adapter, AgentLink, Launch
from plugloom.adapters.common.decoder import Decoder, Exchange
from plugloom.adapters.common.records import OTHER_SHAPE, Json
from plugloom.adapters.common.tickets import Ticket, Tickets
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.inbox import Response
from plugloom.runtime import awaiting, tells
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Unavailable

from . import PROTOCOL
from .channel import POLL_SECONDS, Channel
from .screen import MenuScreen, Screen

_BETWEEN_POLLS = 2
_FREQUENT = ("tool_called", "tool_finished", "step_began", "step_ended")
"""These come with each tool call, so the state is not worked out again after them."""

_log = logging.getLogger("plugloom")


class BridgeLink(AgentLink):
    held_routes = ("poll",)
    decoder_type: type[Decoder]
    screen_type: type[Screen] = MenuScreen

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.channel = Channel(adapter.title)
        self.decoder = self.decoder_type(self)
        self.screen = self.screen_type(self)
        self._tickets = Tickets()
        self._in_order = asyncio.Lock()
        self._outdated = False

    async def receive(self, route: str, body: Any) -> Any:
        if route not in ("events", "answer", "poll"):
            return await super().receive(route, body)
        self._hear(body.get("protocol"))
        if self._outdated:
            return await self._keep_quiet(route, body)
        if route == "poll":
            await self.channel.poll(body.get("seen"), body.get("hold", POLL_SECONDS))
            return self.channel.news(body.get("seen"))
        if route == "events":
            answer = await self._take(body["events"], body.get("until", 0), body.get("hold"))
        else:
            answer = await self._tickets.ask_again(body["ticket"], body["hold"], body["until"])
        reply = {"ticket": answer.id} if isinstance(answer, Ticket) else {"answer": answer}
        return reply | self.channel.news(body.get("seen"))

    def state(self, waits: awaiting.Awaited) -> Json:
        """What the bridge needs to know just now."""
        start, end = tells.system_prompt(self.agent)
        return {
            "arrows": any(arrow.active for arrow in self.agent.arrows.values()),
            "waits": sorted(event.handler for event in waits.events | waits.around_writes),
            "system": {"start": start, "end": end},
            **self.screen.state(),
        }

    def support(self, capability: Capability) -> Support:
        if self._outdated and capability is not Capability.TOOLS:
            return Support("launch", f"{self.adapter.title} runs the bridge of another release of plugloom.")
        return super().support(capability)

    def absence(self) -> str | None:
        if not self.channel.heard:
            return f"The bridge in {self.adapter.title} has not called yet."
        if self.channel.silence > _BETWEEN_POLLS:
            return f"The bridge in {self.adapter.title} has stopped calling."
        return None

    def refresh(self) -> None:
        self.channel.show(self.state(awaiting.of(self.agent)))

    async def settle(self) -> None:
        self.refresh()
        if not self._outdated:
            await self.channel.settle()

    def toast(self, text: str) -> None:
        if self.agent.can(Capability.TOAST):
            self.channel.start("toast", text)

    def open_pane(self, card: str) -> None:
        self.screen.open_pane(card)

    async def fill(self, text: str) -> bool:
        if self.agent.status != "waiting" and self.agent.can(Capability.FILL):
            with suppress(Unavailable):
                return await self.channel.perform("fill", text) is not False
        return False

    def why_no_answer(self, asked: ev.PermissionAsked) -> str | None:
        if not asked.dialog:
            return f"{self.adapter.title} takes no answer to this dialog from outside."
        return None

    async def answer(self, asked: ev.PermissionAsked, response: Response) -> bool:
        said = {"dialog": asked.dialog, "yes": response.yes, "message": response.message, "picked": response.picked}
        return bool(await self.channel.perform("answer", said))

    async def say(self, text: str) -> None:
        await self.channel.perform("say", {"text": text, "session": self.agent.session})

    async def interrupt(self) -> None:
        await self.channel.perform("interrupt", {"session": self.agent.session})

    def close(self) -> None:
        super().close()
        self.channel.close()

    def _hear(self, protocol: object) -> None:
        first, self.channel.heard = not self.channel.heard, time.monotonic()
        if first or self._outdated != (protocol != PROTOCOL):
            self._outdated = protocol != PROTOCOL
            self.board.rewire(self.agent)
            self.refresh()

    async def _keep_quiet(self, route: str, body: Json) -> Json:
        """An empty reply asks nothing of any bridge. A poll is held all the same, or the next would come at once."""
        if route == "poll":
            await self.channel.hold(body.get("hold", POLL_SECONDS))
        return {}

    async def _take(self, events: list[Json], until: float, hold: float | None) -> Json | Ticket | None:
        exchanges = []
        for event in events:
            if event["name"] == "result":  # the event at the head of the queue may be waiting for it
                self.channel.take_result(event)
            else:
                exchanges.append(Exchange(event["name"], event, until=0))
        if not exchanges:
            return None
        exchanges[-1].until = until
        answer: Json | Ticket = await self._tickets.start(exchanges[-1], self._decode_all(exchanges), hold)
        return answer

    async def _decode_all(self, exchanges: list[Exchange]) -> Json:
        *earlier, last = exchanges
        async with self._in_order:
            for exchange in earlier:
                await self._decode(exchange)
        await self._decode(last)  # it has begun before any later event can, and need not keep those waiting
        if self.agent.pending or any(exchange.name not in _FREQUENT for exchange in exchanges):
            self.refresh()
        return last.reply

    async def _decode(self, exchange: Exchange) -> None:
        try:
            if exchange.name == "missed":
                self.record_missed(exchange.payload["calls"])
            elif self.screen.knows(exchange.name):
                await self.screen.decode(exchange)
            else:
                await self.decoder.decode(exchange)
        except OTHER_SHAPE:  # one odd event must not cost the batch
            _log.exception("%s: the event %r could not be read", self.agent.name, exchange.name)
        if isinstance(event := exchange.event, ev.Prompted) and event.by_person:
            self.screen.prompted()
