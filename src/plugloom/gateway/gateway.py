"""The gateway's parts, kept in step with the board."""

import asyncio
from contextlib import suppress

from plugloom.model.capabilities import Capability
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .endpoint import Endpoint
from .servers.registry import Servers
from .skills.registry import Skills

SETTLE_SECONDS = 20


class Gateway:
    def __init__(self, board: Board) -> None:
        self._board = board
        self.servers, self.skills = Servers(board), Skills(board)
        self._endpoints: dict[str, Endpoint] = {}

    async def start(self) -> None:
        self._board.listeners.add(self._changed)
        await self.servers.start()
        await self.skills.start()

    @property
    def opted_in(self) -> frozenset[Capability]:
        """What every launch is to want, with or without arrows."""
        return frozenset([Capability.TOOLS] if self.servers.saved.opted_in else [])

    def endpoint(self, agent: Agent) -> Endpoint:
        if agent.id not in self._endpoints:
            self._endpoints[agent.id] = Endpoint(self._board, agent)
        return self._endpoints[agent.id]

    async def settled(self) -> None:
        """Return once the cards are as their files were a moment ago."""
        await self.servers.settled()
        await self.skills.settled()

    async def settle(self, agent: Agent, card: str) -> None:
        """Return once the CLI has what a new arrow offers, or has had its chance."""
        if self._board.card(card).kind != "plugin":
            with suppress(TimeoutError):
                await asyncio.wait_for(self.endpoint(agent).settle(card), SETTLE_SECONDS)

    async def close(self) -> None:
        self._board.listeners.discard(self._changed)
        await self.servers.pool.close()

    def _changed(self, agent: Agent | None) -> None:
        if agent and (agent.id in self._endpoints or any(a.card.kind != "plugin" for a in agent.arrows.values())):
            self.endpoint(agent).sync()
            if agent.status == "ended":
                del self._endpoints[agent.id]
