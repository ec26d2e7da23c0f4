"""All that waits for the person. It is worked out from the board, so it cannot disagree with it."""

import asyncio
import secrets
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from plugloom.model.actor import Actor
from plugloom.model.errors import NotFound
from plugloom.model.inbox import Item, response_to

from . import answering
from .agent import Agent
from .board import Board
from .inbox_sources import SOURCES, Found, Source


class Inbox:
    def __init__(self, board: Board, *more: Source) -> None:
        self._board = board
        self._sources = (*SOURCES, *more)
        self._listed: dict[str, dict[Hashable, Found]] = {}
        """By agent, and then by what the item is about."""
        self._news = asyncio.Event()
        board.listeners.add(self._look)

    def items(self) -> list[Item]:
        """Oldest first. What several agents wait for is there once."""
        self._look(None)
        items = {listed.item.id: listed.item for listed in self._all()}
        return sorted(items.values(), key=lambda item: item.since)

    def of(self, agent: Agent) -> Sequence[Item]:
        self._update(agent)
        return agent.inbox

    async def changed(self) -> None:
        await self._news.wait()

    async def answer(self, item_id: str, words: list[str | list[str]], message: str, by: Actor) -> Item:
        self._look(None)
        found = [listed for listed in self._all() if listed.item.id == item_id]
        if not found:
            raise NotFound(f"Nothing waits under the id {item_id}. It has been answered already, or has closed.")
        response = response_to(found[0].item, words, message)
        try:
            for listed in found:
                await listed.take(response, by)
        finally:
            self._look(None)
        return found[0].item

    def _all(self) -> Iterable[Found]:
        return (found for of_agent in self._listed.values() for found in of_agent.values() if not found.delay)

    def _look(self, changed: Agent | None) -> None:
        for agent in [changed] if changed else list(self._board.agents.values()):
            self._update(agent)

    def _update(self, agent: Agent) -> None:
        listed: dict[Hashable, Found] = {}
        if agent.status != "ended" and agent.id in self._board.agents:
            answering.consult_new_approvers(self._board, agent)
            for source in self._sources:
                listed |= {found.about: self._settled(agent, found) for found in source(self._board, agent)}
        self._listed.pop(agent.id, None)
        if listed:
            self._listed[agent.id] = listed
        items = tuple(sorted((one.item for one in listed.values() if not one.delay), key=lambda item: item.since))
        if items != agent.inbox:
            agent.inbox = items
            self._announce(agent)

    def _settled(self, agent: Agent, found: Found) -> Found:
        """An item keeps its id and its age for as long as any agent waits for it, and no id is used again."""
        now = self._board.services.now()
        known = (of_agent[found.about].item for of_agent in self._listed.values() if found.about in of_agent)
        earlier = next(known, found.item)
        item = replace(found.item, id=earlier.id or secrets.token_hex(4), since=earlier.since or now)
        if not found.delay or now >= item.since + found.delay:
            return found._replace(item=item, delay=0)
        if earlier is found.item:
            self._board.services.call_later(found.delay, lambda: self._board.changed(agent))
        return found._replace(item=item)

    def _announce(self, agent: Agent) -> None:
        self._news.set()
        self._news = asyncio.Event()
        self._board.changed(agent)
        for arrow in agent.arrows.values():
            if arrow.plugin and arrow.active and not arrow.resting:
                self._board.start(arrow.runner.run("inbox_changed", arrow.plugin.inbox_changed))
