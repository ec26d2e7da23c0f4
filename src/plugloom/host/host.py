"""The host's parts, put together: the board on real time, real files and a database."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson

from plugloom import paths
from plugloom.gateway import Gateway
from plugloom.model.actor import Actor
from plugloom.runtime.agent import Agent
from plugloom.runtime.arrow import Arrow
from plugloom.runtime.board import Board
from plugloom.runtime.services import Cancellable
from plugloom.store.board import BoardStore
from plugloom.store.database import StoreError
from plugloom.store.journal import Journal

from .catalogue import Catalogue
from .changes import change
from .config import ConfigFolders
from .defaults import Defaults
from .launches import Launches
from .restarts import Restarts
from .restoring import restore
from .telemetry import Telemetry
from .watching import Watcher


class Host:
    """It is the board's `Services`."""

    def __init__(self) -> None:
        self.store = BoardStore(paths.state_dir() / "board.db")
        self.journal = Journal(paths.state_dir() / "journal.db")
        self.telemetry = Telemetry(self.journal)
        self.watcher = Watcher()
        self.token = _token(paths.run_dir() / "token")
        """The person's. It outlives the host, so that an open page recovers by itself."""
        self.url = ""
        self.stopping = asyncio.Event()
        self.record, self.watch = self.journal.record, self.watcher.watch
        self.save_arrow, self.drop_arrow = self.store.save_arrow, self.store.drop_arrow
        self.board = Board(self)
        self.config = ConfigFolders(self.board, self.store)
        self.catalogue = Catalogue(self)
        self.defaults = Defaults(self.board, self.store)
        self.gateway = Gateway(self.board)
        self.launches = Launches(self.board, self.store, self.defaults, self.gateway, self.watcher)
        self.restarts = Restarts(self.board, self.launches)

    async def start(self) -> None:
        self.config.start()
        await self.catalogue.start()
        await self.gateway.start()
        self.defaults.settle_consent()
        self.launches.url = self.url
        await restore(self.board, self.store, self.launches)
        self.board.start(self.watcher.run())

    async def catch_up(self) -> None:
        """Take in the files that were saved a moment ago."""
        self.watcher.check()
        await self.catalogue.settled()
        await self.gateway.settled()

    async def draw(
        self, agent: Agent, card: str, options: Mapping[str, Any], cwd: str = "", grant: bool = True
    ) -> Arrow:
        """Draw an arrow, and return once it counts for the agent's next event."""
        await self.catalogue.pardon(card)
        arrow = await self.board.draw(agent, card, options, cwd=cwd, grant=grant)
        await agent.link.settle()
        await self.gateway.settle(agent, card)
        return arrow

    async def close(self) -> None:
        """Let plugins end what they have started, such as processes. Their arrows stay for the next host."""
        arrows = [arrow for agent in self.board.agents.values() for arrow in agent.arrows.values()]
        await asyncio.gather(*(arrow.disconnect("reloaded") for arrow in arrows))
        await self.gateway.close()
        for agent in self.board.agents.values():
            self.board.save(agent)
        self.journal.flush()
        self.store.close()
        self.telemetry.close()

    def record_change(self, card: str, kind: str, what: str, by: Actor) -> None:
        """Journal a change that belongs to no agent, such as a new default or server."""
        self.record(change(card, kind, what, by))

    def now(self) -> float:
        return time.time()

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Cancellable:
        return asyncio.get_running_loop().call_later(seconds, callback)

    def data_dir(self, card: str) -> Path:
        return paths.private(paths.state_dir() / "data" / card)

    def save_agent(self, agent: Agent) -> None:
        try:
            self.store.save_agent(agent)
        except StoreError as error:
            self.board.warn(agent, f"Plugins run on, but their state is not being saved. {error}")

    def load_shared(self, card: str) -> bytes:
        return orjson.dumps(self.store.get(f"shared/{card}", {}))

    def save_shared(self, card: str, shared: bytes) -> None:
        self.store.put(f"shared/{card}", orjson.Fragment(shared))


def _token(file: Path) -> str:
    if not file.exists() or len(file.read_text()) < 32:
        file.touch(0o600)
        file.write_text(secrets.token_urlsafe(32))
    return file.read_text()
