"""Start an agent from the page: `plugloom run`, as a person would type it, in a tmux session."""

import asyncio
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from plugloom import adapters
from plugloom.host.host import Host
from plugloom.host.places import place_of
from plugloom.host.request import free_name
from plugloom.launch.login import terminal_environment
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
MAX_COMPLAINT = 2000

Word = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$", max_length=4096)]


class NewAgent(BaseModel, str_strip_whitespace=True):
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
    found, env = [], terminal_environment(Path.home())
    for adapter in adapters.every():
        cli = shapes.cli(adapter)
        installed = bool(adapter.installed(env))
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
async def start(host: HostDep, wanted: NewAgent, request: Request) -> AgentReply:
    """Returns once the agent is on the board. If it does not get there, or the page hangs up, nothing is left."""
    if wanted.cli not in (names := [adapter.name for adapter in adapters.every()]):
        raise Refused(f"No CLI is named {wanted.cli!r}. {suggest(wanted.cli, names)}")
    if not shutil.which("tmux"):
        raise Refused(sessions.NO_TMUX)
    if wanted.name:
        _check_name(host, wanted.name)
    folder = _folder(wanted.folder)
    options = {"name": wanted.name, "with": ",".join(wanted.cards), "provider": wanted.provider, "model": wanted.model}
    words = ["run", *(f"--{option}={value}" for option, value in options.items() if value), wanted.cli]
    worktree = await asyncio.to_thread(worktrees.add, folder, wanted.worktree) if wanted.worktree else None
    try:
        agent = await _launch(host, words, worktree.folder if worktree else folder, request)
    except Refused:
        if worktree:
            await asyncio.to_thread(worktree.undo)
        raise
    return shapes.agent(host, agent)


@router.post("/agents/{agent}/resume")
async def resume(host: HostDep, agent: str, request: Request) -> AgentReply:
    """Start an ended agent again on its conversation, in a terminal of the page."""
    folder, words = host.launches.conversations.resumption(host.board.agent(agent))
    return shapes.agent(host, await _launch(host, ["run", *words], folder, request))


async def _launch(host: Host, words: list[str], folder: Path, request: Request) -> Agent:
    """Run a plugloom command in a new terminal, and wait for the agent that it brings."""
    env = await asyncio.to_thread(terminal_environment, folder)
    await _unless_cancelled(request)
    session = Session.new()
    try:
        group = await session.start([sys.executable, "-P", "-m", "plugloom", *words], folder, env)
        return await _arrival(host, session, group, request)
    except Refused:
        await session.end()
        raise


async def _arrival(host: Host, session: Session, group: int, request: Request) -> Agent:
    """The agent whose launcher runs in this process group."""
    sessions.arriving[group], deadline = session, time.monotonic() + START_SECONDS
    try:
        while session.running and time.monotonic() < deadline:
            for key, found in sessions.by_agent(host).items():
                if found == session:
                    sessions.remember(host, host.board.agents[key], session)
                    return host.board.agents[key]
            await _unless_cancelled(request)
            await asyncio.sleep(0.02)
    finally:
        del sessions.arriving[group]
    said = clean(session.last_screen()).strip().removeprefix("plugloom: ")
    if len(said) > MAX_COMPLAINT:
        said = "…" + said[-MAX_COMPLAINT:]
    raise Refused(said or "The CLI did not start, and gave no reason.")


async def _unless_cancelled(request: Request) -> None:
    if await request.is_disconnected():
        raise Refused("It was cancelled.")


def _check_name(host: Host, name: str) -> None:
    try:
        free_name(host.board, name, "")
    except Refused as refusal:
        raise Refused(str(refusal), field="name") from None


def _folder(typed: str) -> Path:
    path = os.path.expanduser(typed.strip())
    if not os.path.isabs(path):
        raise Refused("Give the folder's whole path, starting with / or ~.", field="folder")
    if not os.path.isdir(path) or not os.access(path, os.X_OK):
        raise Refused(f"There is no folder {path} that you can enter.", field="folder")
    return Path(path).resolve()
