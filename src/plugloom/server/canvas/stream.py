"""The board, live. The first frame holds all of it, and each later one what differs from the frames before."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import orjson
from fastapi import APIRouter, WebSocket

from plugloom.host.host import Host
from plugloom.launch.client import build
from plugloom.runtime import surface
from plugloom.runtime.agent import Agent
from plugloom.server import shapes
from plugloom.server.deps import HostDep
from plugloom.server.shapes import Json

from . import positions, sessions
from .sockets import accept, serve_on_demand

router = APIRouter()

PAUSE = 0.1
"""The least time between two frames, in seconds."""
PAUSE_AN_AGENT = 0.008
"""What each agent in a frame adds to that, as the page has to draw it."""
SHARE = 0.1
"""The most of the host's time that one tab gets."""


@router.websocket("/v1/canvas/stream")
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
        self._hello: Json = {"hello": {"home": str(Path.home()), "build": build()}}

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
            changes = {section: changed for section, changed in self._changes().items() if changed}
            pause = PAUSE + PAUSE_AN_AGENT * len(changes.get("agents", ()))
            self._not_before = time.monotonic() + max(pause, (time.thread_time() - began) / SHARE)
            hello, self._hello = self._hello, {}
            if changes or hello:
                return orjson.dumps({"changes": changes, "now": self._host.now(), **hello}).decode()

    def _changes(self) -> dict[str, Json]:
        host, board = self._host, self._host.board
        everything, stale, self._all_stale, self._stale = self._all_stale, self._stale, False, set()
        terminals, seats = sessions.by_agent(host), host.launches.seats
        # Not while it is being launched: the page places it by its size, which depends on having a terminal.
        shown = {agent.id: agent for agent in board.named().values() if agent.id in seats or agent.status == "ended"}
        agents = {
            key: shapes.agent(host, agent) | {"terminal": key in terminals}
            for key, agent in shown.items()
            if everything or key in stale or key not in self._sent["agents"]
        }
        views = {name: view.json() for name, card in board.cards.items() if (view := surface.card_view(board, card))}
        changes = {"agents": self._differing("agents", agents, shown), "views": self._differing("views", views)}
        if everything:
            defaults = defaultdict(list)
            for default in shapes.defaults(host):
                defaults[default["project"]].append(default)
            cards = {card["name"]: card | {"view": None} for card in shapes.cards(host)}
            changes["cards"] = self._differing("cards", cards)
            changes["defaults"] = self._differing("defaults", defaults)
            changes["positions"] = self._differing("positions", positions.saved(host))
        return changes

    def _differing(self, section: str, entries: Mapping[str, object], present: Collection[str] | None = None) -> Json:
        """Those of the entries that the tab does not have, and None for each key that is no longer present."""
        sent = self._sent[section]
        changed: Json = {key: None for key in sent if key not in (entries if present is None else present)}
        for key in changed:
            del sent[key]
        for key, entry in entries.items():
            if hash(encoded := orjson.dumps(entry, default=str)) != sent.get(key):
                sent[key], changed[key] = hash(encoded), orjson.Fragment(encoded)
        return changed
