"""Start an agent from the page: `plugloom run`, as a person would type it, in a tmux session."""

import asyncio
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from plugloom import adapters
from plugloom.host.host import Host
from plugloom.host.places import place_of
from plugloom.model.errors import Refused
from plugloom.model.text import clean, suggest
from plugloom.runtime.agent import Agent
from plugloom.server import shapes
from plugloom.server.deps import HostDep
from plugloom.server.shapes import AgentReply, CliReply, Reply

from . import sessions, worktrees
from .sessions import Session

router = APIRouter(prefix="/v1/canvas")

START_SECONDS = 60
MAX_SUGGESTIONS = 40

Word = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=4096)]


class Wish(BaseModel):
    cli: Word
    folder: Word
    name: Word = ""
    worktree: Word = ""
    """The branch for a new worktree."""
    provider: Word = ""
    model: Word = ""
    cards: list[Word] = []


class StartableReply(CliReply):
    model_flag: bool
    installed: bool


class ClisReply(Reply):
    clis: list[StartableReply]
    obstacle: str | None


class FolderReply(Reply):
    suggestions: list[str]
    problem: str = ""
    path: str = ""
    project: str = ""
    branch: str = ""


@router.get("/clis")
def clis() -> ClisReply:
    """What can be started here."""
    found = []
    for adapter in adapters.every():
        cli = shapes.cli(adapter)
        installed = bool(shutil.which(cli.program))
        found.append(StartableReply(**dict(cli), model_flag=bool(adapter.model_flags), installed=installed))
    return ClisReply(clis=found, obstacle=None if shutil.which("tmux") else sessions.NO_TMUX)


@router.get("/folder")
def folder(path: Word) -> FolderReply:
    """What a path that is being typed names so far, and the folders that it may go on to."""
    parent, _, begun = path.rpartition("/")
    try:
        inside = [entry.name for entry in os.scandir(_folder(f"{parent}/")) if entry.is_dir()]
    except (OSError, Refused):
        inside = []
    names = sorted(
        name for name in inside if name.startswith(begun) and name.isprintable() and (begun or name[0] != ".")
    )
    suggestions = [f"{parent}/{name}" for name in names[:MAX_SUGGESTIONS]]
    try:
        place = place_of(found := _folder(path))
    except Refused as refusal:
        return FolderReply(suggestions=suggestions, problem=str(refusal))
    return FolderReply(suggestions=suggestions, path=str(found), project=str(place.project), branch=place.branch)


@router.post("/agents")
async def start(host: HostDep, wish: Wish) -> AgentReply:
    """Returns once the agent is on the board. If it does not get there, nothing is left behind."""
    if wish.cli not in (names := [adapter.name for adapter in adapters.every()]):
        raise Refused(f"No CLI is named {wish.cli!r}. {suggest(wish.cli, names)}")
    if not shutil.which("tmux"):
        raise Refused(sessions.NO_TMUX)
    where, session = _folder(wish.folder), Session.new()
    worktree = await asyncio.to_thread(worktrees.add, where, wish.worktree) if wish.worktree else None
    options = {"name": wish.name, "with": ",".join(wish.cards), "provider": wish.provider, "model": wish.model}
    flags = [f"--{option}={value}" for option, value in options.items() if value]
    try:
        run = [sys.executable, "-P", "-m", "plugloom", "run", *flags, wish.cli]
        agent = await _arrival(host, session, await session.start(run, worktree.folder if worktree else where))
    except Refused:
        await session.end()
        if worktree:
            await asyncio.to_thread(worktree.undo)
        raise
    return shapes.agent(host, agent)


async def _arrival(host: Host, session: Session, group: int) -> Agent:
    """The agent whose launcher runs in this process group."""
    sessions.arriving[group], deadline = session, time.monotonic() + START_SECONDS
    try:
        while session.running and time.monotonic() < deadline:
            for key, found in sessions.by_agent(host).items():
                if found == session:
                    sessions.remember(host, host.board.agents[key], session)
                    return host.board.agents[key]
            await asyncio.sleep(0.02)
    finally:
        del sessions.arriving[group]
    said = clean(session.last_screen()).strip().removeprefix("plugloom: ")[-2000:]
    raise Refused(said or "The CLI did not start, and gave no reason.")


def _folder(typed: str) -> Path:
    path = os.path.expanduser(typed.strip())
    if not os.path.isabs(path):
        raise Refused("Give the folder's whole path, starting with / or ~.")
    if not os.path.isdir(path) or not os.access(path, os.X_OK):
        raise Refused(f"There is no folder {path} that you can enter.")
    return Path(path).resolve()
