"""The host's parts, put together: the board on real time, real files and a database."""

import asyncio
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugloom import paths
from plugloom.gateway import Gateway
from plugloom.model.actor import Actor
from plugloom.runtime.agent import Agent, Arrow
from plugloom.runtime.board import Board
from plugloom.runtime.inbox import Inbox
from plugloom.store import remasking
from plugloom.store.board import BoardStore
from plugloom.store.journal import Journal
from plugloom.worktrees import Worktrees

from .catalogue import Catalogue
from .changes import change
from .config import ConfigFolders
from .defaults import Defaults
from .launches import Launches
from .project_files import ProjectFiles
from .prompts import Prompts
from .restarts import Restarts
from .restoring import restore
from .secret_options import forget_unused, names_in, put_away
from .services import HostServices
from .tasks import Tasks
from .telemetry import Telemetry
from .watching import Watcher


class Host:
    def __init__(self) -> None:
        self.store = BoardStore(paths.state_dir() / "board.db")
        self.journal = Journal(paths.state_dir() / "journal.db")
        self.telemetry = Telemetry(self.journal)
        self.watcher = Watcher()
        self.token = _token(paths.run_dir() / "token")
        """The person's. It outlives the host, so that an open page recovers by itself."""
        self.url = ""
        self.stopping = asyncio.Event()
        self.watch = self.watcher.watch
        self.board = Board(HostServices(self.store, self.journal, self.watcher))
        self.board.files = self.worktrees = Worktrees(self.board, paths.state_dir())
        self.config = ConfigFolders(self.board, self.store)
        self.catalogue = Catalogue(self.board, self.store)
        self.defaults = Defaults(self.board, self.store)
        self.gateway = Gateway(self.board)
        self.launches = Launches(self.board, self.store, self.defaults, self.gateway, self.watcher)
        self.restarts = Restarts(self.board, self.launches)
        self.project_files = ProjectFiles(self.board, self.defaults, self.draw)
        self.inbox = Inbox(self.board, self.project_files.items)
        self.tasks = Tasks(self.board)
        self.prompts = Prompts(self.board, self.launches)

    async def start(self) -> None:
        self.config.start()
        await self.catalogue.start()
        await self.gateway.start()
        self.defaults.settle_consent()
        self.launches.url = self.url
        await restore(self.board, self.store, self.launches)
        self.worktrees.drop_leftovers()
        self.board.start(self.watcher.run())
        if not self.store.get("remasked"):
            self.board.start(self._remask())

    async def catch_up(self) -> None:
        """Take in the files that were saved a moment ago."""
        self.watcher.check()
        await self.catalogue.settled()
        await self.gateway.settled()

    async def draw(self, agent: Agent, card: str, options: Mapping[str, Any], by: Actor, cwd: str = "") -> Arrow:
        """Draw an arrow, and return once it counts for the agent's next event."""
        await self.catalogue.try_again(card)
        earlier = agent.arrows[card].options if card in agent.arrows else {}
        own = [name for name in names_in(earlier) if self.store.holders(name) == 1]
        options = await put_away(self.board.usable(card), options, earlier, cwd or str(agent.cwd), own=own)
        arrow = await self.board.draw(agent, card, options, by=by, cwd=cwd)
        await forget_unused(self.store, earlier)
        await agent.link.settle()
        await self.gateway.settle(agent, card)
        return arrow

    async def close(self) -> None:
        """Let plugins end what they have started, such as processes. Their arrows stay for the next host."""
        self.worktrees.close()
        await asyncio.gather(*(self.board.disconnect(agent, "reloaded") for agent in self.board.agents.values()))
        await self.gateway.close()
        for agent in self.board.agents.values():
            self.board.save(agent)
        self.journal.flush()
        self.store.close()
        self.telemetry.close()

    def record_change(self, card: str, kind: str, what: str, by: Actor) -> None:
        """Journal a change that belongs to no agent, such as a new default or server."""
        self.journal.record(change(card, kind, what, by))

    async def _remask(self) -> None:
        board, journal = paths.state_dir() / "board.db", paths.state_dir() / "journal.db"
        if newest := self.journal.read(limit=1):
            for agent in self.board.agents.values():
                self.board.save(agent)
            await asyncio.to_thread(remasking.remask_journal, journal, newest[0]["id"])
            for database in (journal, board):
                await asyncio.to_thread(remasking.erase_old_copies, database)
        self.store.put("remasked", True)


def _token(file: Path) -> str:
    if not file.exists() or len(file.read_text()) < 32:
        file.touch(0o600)
        file.write_text(secrets.token_urlsafe(32))
    return file.read_text()
