"""The board, live. The first frame holds all of it, and each later one what differs from the frames before."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from fastapi import APIRouter, WebSocket
from pydantic import Field
from pydantic_core import to_json

from plugloom.host.host import Host
from plugloom.launch.client import build
from plugloom.runtime import surface
from plugloom.runtime.agent import Agent
from plugloom.server import inbox, shapes
from plugloom.server.deps import HostDep
from plugloom.server.drawings import Drawing
from plugloom.server.inbox import ItemReply
from plugloom.server.rights import open_to_agents
from plugloom.server.shapes import AgentReply, CardReply, DefaultReply, Reply

from . import plans, positions, preferences, sessions
from .plans import ProjectPlan
from .positions import Point
from .sockets import accept, serve_on_demand

router = APIRouter()

PAUSE = 0.1
"""The least time between two frames, in seconds."""
PAUSE_AN_AGENT = 0.008
"""What each agent in a frame adds to that, as the page has to draw it."""
SHARE = 0.1
"""The most of the host's time that one tab gets."""


Entry = TypeVar("Entry")


class BoardAgent(AgentReply):
    terminal: bool
    """It was started from the canvas, which can show its terminal."""


class Changes(Reply):
    """The entries that have changed. Null stands for one that is gone."""

    agents: dict[str, BoardAgent | None] = Field(default_factory=dict)
    cards: dict[str, CardReply | None] = Field(default_factory=dict)
    views: dict[str, Drawing | None] = Field(default_factory=dict)
    inbox: dict[str, ItemReply | None] = Field(default_factory=dict)
    defaults: dict[str, list[DefaultReply] | None] = Field(default_factory=dict)
    """By project. The empty name stands for everywhere."""
    plans: dict[str, ProjectPlan | None] = Field(default_factory=dict)
    positions: dict[str, Point | None] = Field(default_factory=dict)
    preferences: dict[str, str | bool | None] = Field(default_factory=dict)


class Hello(Reply):
    home: str
    build: str


class Frame(Reply):
    changes: Changes
    now: float
    hello: Hello | None
    """Only the first frame has it."""


@router.websocket("/v1/canvas/stream")
@open_to_agents
async def stream(host: HostDep, socket: WebSocket) -> None:
    await accept(socket)
    feed = Feed(host)
    host.board.listeners.add(feed.note)
    try:
        await serve_on_demand(socket, feed.next_frame)
    finally:
        host.board.listeners.discard(feed.note)


class Feed:
    """What one tab has yet to learn. However long the tab stalls, that is at most one mark an agent."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._sent: dict[str, dict[str, int]] = defaultdict(dict)
        self._stale: set[str] = set()
        self._all_stale = True
        self._news = asyncio.Event()
        self._news.set()
        self._not_before = 0.0
        self._hello: Hello | None = Hello(home=str(Path.home()), build=build())

    def note(self, agent: Agent | None) -> None:
        if agent is None:
            self._all_stale = True
            self._stale.clear()
        elif not self._all_stale:
            self._stale.add(agent.id)
        self._news.set()

    async def next_frame(self) -> str:
        while True:
            await self._news.wait()
            await asyncio.sleep(self._not_before - time.monotonic())
            self._news.clear()
            began = time.thread_time()
            changes = self._changes()
            pause = PAUSE + PAUSE_AN_AGENT * len(changes.agents)
            self._not_before = time.monotonic() + max(pause, (time.thread_time() - began) / SHARE)
            hello, self._hello = self._hello, None
            if hello or changes != Changes():
                return Frame(changes=changes, now=self._host.board.services.now(), hello=hello).model_dump_json()

    def _changes(self) -> Changes:
        host, board = self._host, self._host.board
        everything, stale, self._all_stale, self._stale = self._all_stale, self._stale, False, set()
        terminals, running = sessions.by_agent(host), host.launches.running
        # Not while it is being launched: the page places it by its size, which depends on having a terminal.
        shown = {agent.id: agent for agent in board.named().values() if agent.id in running or agent.status == "ended"}
        agents = {
            key: BoardAgent(**dict(shapes.agent(host, agent)), terminal=key in terminals)
            for key, agent in shown.items()
            if everything or key in stale or key not in self._sent["agents"]
        }
        views = {
            name: view for name, card in board.cards.items() if (view := shapes.drawn(surface.card_view(board, card)))
        }
        changes = Changes(agents=self._differing("agents", agents, shown), views=self._differing("views", views))
        changes.inbox = self._differing("inbox", {item.id: item for item in inbox.items(host)})
        if everything:
            defaults = defaultdict(list)
            for default in shapes.defaults(host):
                defaults[default.project].append(default)
            cards = {card.name: card.model_copy(update={"view": None}) for card in shapes.cards(host)}
            changes.cards = self._differing("cards", cards)
            changes.defaults = self._differing("defaults", defaults)
            changes.positions = self._differing("positions", positions.saved(host))
            changes.preferences = self._differing("preferences", preferences.saved(host))
        projects = {agent.project for agent in agents.values() if agent.status != "ended"}
        if everything or not projects <= self._sent["plans"].keys():
            changes.plans = self._differing("plans", plans.of_projects(host))
        return changes

    def _differing(
        self, section: str, entries: Mapping[str, Entry], present: Collection[str] | None = None
    ) -> dict[str, Entry | None]:
        """Those of the entries that the tab does not have, and None for each key that is no longer present."""
        sent = self._sent[section]
        changed: dict[str, Entry | None] = dict.fromkeys(sent.keys() - (entries if present is None else present))
        for key in changed:
            del sent[key]
        for key, entry in entries.items():
            digest = hash(to_json(entry))
            if digest != sent.get(key):
                sent[key], changed[key] = digest, entry
        return changed
