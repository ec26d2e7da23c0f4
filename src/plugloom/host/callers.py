"""Whether a process is inside an agent. Only the person loosens a guard, so this decides what a command may do."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import orjson
import psutil

from plugloom import paths
from plugloom.launch import mark
from plugloom.launch.client import host_pid
from plugloom.model.errors import Refused

T = TypeVar("T")

_LOOM = ["-P", "-m", "plugloom.commands.loom"]


class OnlyThePerson(Refused):
    """The model reads this, so it names no way round."""

    def __init__(self, what: str = "do this") -> None:
        super().__init__(f"An agent may not {what}. Ask the person to do it, in their own terminal or on the canvas.")


class _Launch(NamedTuple):
    folder: Path
    name: str
    program: str
    launcher: int | None
    cli: int | None


def require_person(what: str) -> None:
    """For a command that acts without the host."""
    if inside_agent(os.getpid()):
        raise OnlyThePerson(what)


def inside_agent(pid: int) -> bool:
    """True too for a process that has gone, since nothing then speaks for it. This blocks."""
    try:
        process = psutil.Process(pid)
        ancestors = process.parents()
    except psutil.Error:
        return True
    launches = _launches()
    if _is_loom(process, ancestors, launches):
        return False
    return (
        _has_variable(process)
        or _descends(process, ancestors, launches)
        or _has_slipped_away(process, ancestors, launches)
        or not process.is_running()
    )


def _is_loom(process: psutil.Process, ancestors: list[psutil.Process], launches: list[_Launch]) -> bool:
    """`/loom`, which the person types into Claude Code. It runs in Claude's session, as no tool does."""
    argv: list[str] = _read(process.cmdline, [])
    if argv[1:4] != _LOOM or not ancestors:
        return False
    if len({launch.cli for launch in launches} & {ancestor.pid for ancestor in ancestors}) > 1:
        return False  # an agent has started this Claude Code
    claudes = [launch for launch in launches if launch.name == "claude"]
    sessions = [_session(launch.cli) for launch in claudes if launch.cli]
    if _read(ancestors[0].exe, "") in [os.path.realpath(launch.program) for launch in claudes]:
        sessions.append(_session(ancestors[0].pid))  # the conversation has moved to the background
    return (own := _session(process.pid)) is not None and own in sessions


def _has_variable(process: psutil.Process) -> bool:
    """It counts even when its agent has ended."""
    folder = _marked_folder(process)
    return folder is not None and folder.parent == _agents_folder()


def _descends(process: psutil.Process, ancestors: list[psutil.Process], launches: list[_Launch]) -> bool:
    if host_pid() in [ancestor.pid for ancestor in ancestors]:
        return True  # the host's children are MCP servers, which do as an agent tells them
    clis, folders = {launch.cli for launch in launches}, {launch.folder for launch in launches}
    return any(one.pid in clis or _marked_folder(one) in folders for one in (process, *ancestors))


def _has_slipped_away(process: psutil.Process, ancestors: list[psutil.Process], launches: list[_Launch]) -> bool:
    """Whether an agent's process has lost both its parents and its environment, as under `env -i nohup`."""
    if sys.platform == "linux":
        launcher = _read(lambda: process.rlimit(mark.LIMIT)[0], 0) - mark.LIMIT_BASE
        return launcher in [launch.launcher for launch in launches]
    return _is_stray([process, *(ancestor for ancestor in ancestors if ancestor.pid > 1)], launches)


def _is_stray(line: list[psutil.Process], launches: list[_Launch]) -> bool:
    """macOS has no mark that lasts, so an orphan counts if it is younger than an agent and nothing explains it."""
    process, eldest = line[0], line[-1]
    if not any(_started(launch.cli) < _started(eldest.pid) for launch in launches if launch.cli):
        return False
    in_terminal = any(_read(one.terminal, None) for one in line)
    under_sshd_or_cron = _read(lambda: eldest.uids().real, 0) != os.getuid()
    from_launchd = "XPC_SERVICE_NAME" in _environment(process) or _read(process.exe, "").startswith("/System/")
    return not (in_terminal or under_sshd_or_cron or from_launchd)


def _session(pid: int) -> int | None:
    return _read(lambda: os.getsid(pid), None)


def _started(pid: int) -> float:
    return _read(lambda: psutil.Process(pid).create_time(), float("inf"))


def _environment(process: psutil.Process) -> dict[str, str]:
    return _read(process.environ, {})


def _marked_folder(process: psutil.Process) -> Path | None:
    folder = _environment(process).get(mark.VARIABLE)
    return Path(folder).resolve() if folder else None


def _agents_folder() -> Path:
    return (paths.run_dir() / "agents").resolve()


def _launches() -> list[_Launch]:
    """From their folders, as the host may be down."""
    found = []
    for file in _agents_folder().glob("*/launch.json"):
        with suppress(OSError, ValueError, LookupError):
            saved = orjson.loads(file.read_bytes())
            launcher, cli = (saved[role][0] if saved.get(role) else None for role in ("launcher", "cli"))
            found.append(_Launch(file.parent, saved["launch"]["cli"], saved["launch"]["program"], launcher, cli))
    return found


def _read(fact: Callable[[], T], otherwise: T) -> T:
    """A process may end at any moment, and another user's keeps its facts to itself."""
    try:
        return fact()
    except (psutil.Error, OSError):
        return otherwise
