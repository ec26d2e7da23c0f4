"""What a launcher asks for: which program it means, and under which name."""

import os
import re
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from plugloom import adapters
from plugloom.adapters.common.base import Adapter, ModelRoute
from plugloom.adapters.common.installed import Installed
from plugloom.launch.finding import Finder
from plugloom.launch.processes import Process
from plugloom.model.errors import Refused
from plugloom.model.text import suggest
from plugloom.runtime.board import Board

from .places import Place, place_of

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class NotInstalled(Refused):
    pass


class Target(NamedTuple):
    adapter: Adapter
    finder: Finder
    program: str
    place: Place | None
    """Where the agent will work. None if the launch makes no agent."""


class LaunchRequest(BaseModel):
    cli: str
    args: list[str] = []
    cwd: Path
    env: dict[str, str] = {}
    launcher: Process
    hook_port: int | None = None
    terminal: bool = False
    name: str | None = None
    cards: list[str] = []
    route: ModelRoute | None = None
    model: str | None = None

    def resolve(self, projects: Collection[str]) -> Target:
        """This blocks, as it may import an adapter, and ask the CLI and git."""
        adapter = adapters.find(self.cli)
        name = self.cli if "/" in self.cli else adapter.program or adapter.name
        finder = Finder(name, self.args, self.env, str(self.cwd), self.launcher.group, known=bool(adapter.install))
        program = locate(finder, adapter)
        if finder.tried or not self._starts_agent(adapter, program):
            return Target(adapter, finder, program, None)
        return Target(adapter, finder, program, place_of(self.cwd, projects))

    def _starts_agent(self, adapter: Adapter, program: str) -> bool:
        if self.route:  # a subcommand that we do not know may send a prompt, which must not go to another server
            return adapter.is_session(self.args)
        return adapter.starts_agent(self.args, Installed(program, self.env, self.cwd))


def locate(finder: Finder, adapter: Adapter) -> str:
    if found := finder.find():
        return found
    if obstacle := finder.obstacle():
        raise NotInstalled(f"{adapter.title} cannot be started: {obstacle}")
    if adapter.install:
        missing = f"{adapter.title} is not installed: there is no `{finder.name}` on PATH."
        raise NotInstalled(f"{missing} Install it with\n  {adapter.install}")
    advice = suggest(os.path.basename(finder.name), (one.name for one in adapters.every()))
    raise NotInstalled(f"There is no program `{finder.name}`. {advice}")


def free_name(board: Board, chosen: str | None, stem: str) -> str:
    """The person's choice, or else `stem` with a number if it needs one."""
    taken = {agent.name for agent in board.agents.values() if agent.status != "ended"}
    if chosen is None:
        return next(name for n in count(1) if (name := f"{stem}-{n}" if n > 1 else stem) not in taken)
    if not _NAME.fullmatch(chosen):
        raise Refused(f"{chosen!r} cannot be an agent's name: use up to 64 letters, digits and . _ - @ +")
    if chosen in taken:
        raise Refused(f"An agent named {chosen} is running already.")
    return chosen
