"""Projects' arrows files that wait for trust where agents are running, and what trusting one does."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from plugloom.model.actor import Actor
from plugloom.model.entry import Line
from plugloom.model.errors import Refused
from plugloom.model.inbox import NO, YES, Response
from plugloom.model.text import spelt_out
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.inbox_sources import Found, item_of

from . import trust
from .changes import change
from .defaults import Defaults
from .places import Place

Draw = Callable[[Agent, str, Mapping[str, Any], Actor], Awaitable[object]]


class ProjectFiles:
    def __init__(self, board: Board, defaults: Defaults, draw: Draw) -> None:
        self._board, self._defaults, self._draw = board, defaults, draw
        self._declined: set[tuple[str, str]] = set()
        """By agent and digest. The next agent in that project asks again."""

    def waiting(self, agent: Agent) -> trust.ProjectFile | None:
        file = _file_of(agent)
        if file is None or self._defaults.trust.covers(file) or not self._defaults.brought_by(file)[0]:
            return None
        return file

    async def grant(self, file: trust.ProjectFile, by: Actor) -> None:
        """The agents that waited get its arrows."""
        if self._defaults.trust.covers(file):
            return
        self._defaults.trust.grant(file)
        self._board.services.record(change("", "trusted", str(file.path), by))
        arrows, _ = self._defaults.brought_by(file)
        for agent in self._agents_with(file):
            with suppress(Refused):  # it has ended
                for card in [card for card in arrows if card not in agent.arrows]:
                    await self._draw(agent, card, arrows[card].options, "project")
        self._board.announce()

    def items(self, board: Board, agent: Agent) -> Iterable[Found]:
        """A source for the inbox."""
        file = self.waiting(agent)
        if file is None or (agent.id, file.digest) in self._declined:
            return
        arrows, notices = self._defaults.brought_by(file)
        lines = [
            " ".join([card, *(f"{name}={value}" for name, value in arrow.options.items())])
            for card, arrow in arrows.items()
        ]
        text = f"{trust.PROJECT_FILE} asks for {', '.join(arrows)}."
        item = item_of(agent, "trust", text, detail=spelt_out("\n".join([*lines, *notices])), choices=(YES, NO))
        yield Found((agent.project, file.digest), item, partial(self._take, agent, file))

    async def _take(self, agent: Agent, file: trust.ProjectFile, response: Response, by: Actor) -> None:
        if response.yes:
            await self.grant(file, by)
            return
        self._declined.add((agent.id, file.digest))
        self._board.record(agent, Line("inbox", "answer", NO, data={"actor": by, "on": str(file.path)}))

    def _agents_with(self, file: trust.ProjectFile) -> list[Agent]:
        in_project = [agent for agent in self._board.agents.values() if agent.project == file.place.project]
        return [agent for agent in in_project if (own := _file_of(agent)) and own.digest == file.digest]


def _file_of(agent: Agent) -> trust.ProjectFile | None:
    try:
        return trust.read(Place(agent.root, agent.project, agent.branch))
    except Refused:  # its launch has said so
        return None
