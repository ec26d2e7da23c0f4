"""Keep up with a running agent as it changes its conversation, its folder or its branch."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from plugloom import git
from plugloom.model.errors import Refused
from plugloom.model.events import Event, Noted, Started
from plugloom.runtime.board import Board
from plugloom.runtime.tracking import track

from .conversations import Conversations
from .defaults import Defaults
from .places import Place, place_of
from .running import RunningAgent
from .watching import FileWatch, Watcher

_NAMING_THE_BRANCH = ("HEAD", "reftable/tables.list")


class Follower:
    def __init__(
        self, running: RunningAgent, board: Board, conversations: Conversations, defaults: Defaults, watcher: Watcher
    ) -> None:
        self._running, self._agent = running, running.agent
        self._board, self._conversations, self._defaults, self._watcher = board, conversations, defaults, watcher
        self._session = self._agent.session
        self._located: Path | None = None
        """The folder for which the agent's place is up to date."""
        self._watches: list[FileWatch] = []
        self._lock = asyncio.Lock()
        self._closed = False

    async def before(self, event: Event) -> None:
        """Run before each event, so that the right arrows and rules are there for it."""
        async with self._lock:
            for watch in self._watches:
                watch.check()
            if isinstance(event, Noted) and event.cwd:
                track(self._board, self._agent, Noted(cwd=event.cwd))
            await self._locate()
            session = event.session if isinstance(event, Started) else self._agent.session
            if session and session != self._session:
                self._leave_conversation()
                self._session = session
                await self._conversations.pick_up(self._running, session)

    async def locate(self) -> None:
        """Work out the agent's place again, if it may have changed."""
        async with self._lock:
            await self._locate()

    async def _locate(self) -> None:
        cwd = self._agent.cwd
        if cwd == self._located or not os.path.isdir(cwd):
            return
        self._located = cwd
        checkout = await asyncio.to_thread(git.checkout_of, cwd)
        if self._closed:
            return
        if checkout:
            self._watch(checkout.git_dir)
            await self._move(Place(checkout.root, checkout.main, checkout.branch))
        elif cwd.is_relative_to(self._agent.root):
            self._watch(self._agent.root / ".git")  # for a `git init`
        else:
            await self._move(await asyncio.to_thread(place_of, cwd, self._defaults.projects()))

    def close(self) -> None:
        self._closed = True
        self._leave_conversation()
        self._unwatch()

    def _leave_conversation(self) -> None:
        if self._session:
            self._conversations.remember(self._running, self._session)

    def _watch(self, git_dir: Path) -> None:
        files = [git_dir / name for name in _NAMING_THE_BRANCH]
        if files != [watch.path for watch in self._watches]:
            self._unwatch()
            self._watches = [self._watcher.watch(file, self._head_changed) for file in files]
            self._head_changed()  # it may have, between git's answer and now

    def _unwatch(self) -> None:
        for watch in self._watches:
            watch.cancel()

    def _head_changed(self) -> None:
        self._located = None
        self._board.start(self.locate())

    async def _move(self, place: Place) -> None:
        agent = self._agent
        before = Place(agent.root, agent.project, agent.branch)
        if place == before:
            return
        track(self._board, agent, Noted(root=place.root, project=place.project, branch=place.branch))
        self._board.changed(agent, save=True)
        if place.root != before.root:
            await self._reload_plugins()
            await self._add_defaults(place)

    async def _reload_plugins(self) -> None:
        """They read a project's files as they connect."""
        for arrow in [arrow for arrow in self._agent.arrows.values() if arrow.card.kind == "plugin"]:
            await self._board.reconnect(arrow)

    async def _add_defaults(self, place: Place) -> None:
        """An agent can move by itself, so a move takes no arrow away, and brings no approvals, tools or skills."""
        agent, given = self._agent, self._running.defaults
        planned, notices = self._defaults.for_agent(place)
        for name in [name for name in planned if name not in agent.arrows and name not in given]:
            try:
                card = self._board.usable(name)
                if card.kind != "plugin" or card.approves:
                    raise Refused(f"Only you can switch it on: run `plugloom on {name} {agent.name}`.")
                arrow = await self._board.draw(agent, name, planned[name].options, by=planned[name].by)
                given[name] = dict(arrow.options)
            except Refused as refusal:
                notices.append(f"{name} is a default in {place.project}, and is not on. {refusal}")
        for notice in notices:
            self._board.warn(agent, notice)
        with suppress(OSError):
            self._running.save()
