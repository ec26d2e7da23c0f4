"""What a launcher asks for: which program it means, and which agent."""

import os
import re
import shutil
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from plugloom import adapters
from plugloom.adapters.base import Adapter, ModelRoute
from plugloom.model.errors import Refused
from plugloom.model.text import suggest
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .seat import Process

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class NotInstalled(Refused):
    pass


class Request(BaseModel):
    cli: str
    args: list[str] = []
    cwd: Path
    env: dict[str, str] = {}
    launcher: Process
    terminal: bool = False
    name: str | None = None
    cards: list[str] = []
    route: ModelRoute | None = None
    model: str | None = None

    def locate(self, adapter: Adapter) -> str:
        """The program, found as the person's shell would find it."""
        name = self.cli if "/" in self.cli else adapter.program or adapter.name
        search = os.pathsep.join(str(self.cwd / folder) for folder in os.get_exec_path(self.env))
        if found := shutil.which(str(self.cwd / name) if "/" in name else name, path=search):
            return found
        if adapter.install:
            missing = f"{adapter.title} is not installed: there is no `{name}` on PATH."
            raise NotInstalled(f"{missing} Install it with\n  {adapter.install}")
        raise NotInstalled(f"There is no program `{name}`. {suggest(name, (one.name for one in adapters.every()))}")

    def resumes(self, adapter: Adapter, board: Board) -> Agent | None:
        """The ended agent whose conversation the arguments name. It comes back with its arrows."""
        named = {arg.rpartition("=")[2] for arg in self.args} - {""}
        ended = (agent for agent in reversed(board.agents.values()) if agent.status == "ended")
        return next((agent for agent in ended if agent.cli == adapter.name and agent.session in named), None)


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
