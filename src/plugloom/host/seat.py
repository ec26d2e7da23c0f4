"""A running agent's launch: its folder, its link, and the processes behind it."""

import asyncio
import re
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import orjson

from plugloom.adapters.base import Adapter, AgentLink, Launch, ModelRoute
from plugloom.adapters.common.notes import Notes
from plugloom.launch.processes import Process as Process
from plugloom.model.capabilities import Capability
from plugloom.runtime import guard
from plugloom.runtime.agent import Agent
from plugloom.saving import save_file

RATE = 1000
_WORTH_SAVING = re.compile(r"(.*_)?(PATH|HOME|DIR)|LANG|LC_\w+|SHELL|TMPDIR|USER")


class Allowance:
    """`RATE` requests a second, and five seconds' worth at once."""

    def __init__(self) -> None:
        self._spent = 0.0

    def take(self) -> bool:
        earned = time.monotonic() * RATE
        if self._spent < earned:
            self._spent = earned
        elif self._spent >= earned + 5 * RATE:
            return False
        self._spent += 1
        return True


@dataclass(eq=False)
class Seat:
    agent: Agent
    adapter: Adapter
    launch: Launch
    link: AgentLink = field(init=False)
    launcher: Process | None = None
    cli: Process | None = None
    orders: asyncio.Future[dict[str, Any]] | None = None
    """Set while the launcher waits to hear of a restart."""
    restarted: asyncio.Future[None] | None = None
    minder: asyncio.Task[None] | None = None
    allowance: Allowance = field(default_factory=Allowance)

    def save(self) -> None:
        launch = self.launch
        env = {name: value for name, value in launch.env.items() if _WORTH_SAVING.fullmatch(name)}
        saved = asdict(launch) | {"env": env, "wanted": sorted(launch.wanted)}
        processes = {name: list(found) for name in ("launcher", "cli") if (found := getattr(self, name))}
        content = orjson.dumps({"launch": saved, **processes}, default=str, option=orjson.OPT_NON_STR_KEYS)
        text = content.decode()
        save_file(launch.folder / "launch.json", text, private=True, durable=False)

    def clear(self) -> None:
        shutil.rmtree(self.launch.folder, ignore_errors=True)


def write_identity(launch: Launch) -> None:
    """What a bridge or a hook needs to reach the host. In a file, as a CLI may move to a process of another launch."""
    identity = {"socket": str(launch.socket), "url": launch.url, "token": launch.token, "patience": guard.CLI_PATIENCE}
    launch.write("agent.json", identity)


def load(folder: Path) -> tuple[Launch, Process | None, Process | None] | None:
    """The launch, the launcher and the CLI as they were saved."""
    try:
        saved = orjson.loads((folder / "launch.json").read_bytes())
        fields = saved["launch"]
        fields |= {name: Path(fields[name]) for name in ("cwd", "folder", "socket")}
        fields["wanted"] = frozenset(map(Capability, fields["wanted"]))
        fields["route"] = fields["route"] and ModelRoute(**fields["route"])
        fields["notes"] = Notes.load(fields["notes"])
        launcher, cli = (Process(*saved[name]) if name in saved else None for name in ("launcher", "cli"))
        return Launch(**fields), launcher, cli
    except (OSError, ValueError, LookupError, TypeError):
        return None
