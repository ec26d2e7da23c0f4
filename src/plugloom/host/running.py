"""What the host holds for an agent while it runs."""

import asyncio
import shutil
import time
from dataclasses import dataclass, field, replace
from typing import Any

from plugloom.adapters.common.base import Adapter, AgentLink, Launch
from plugloom.launch.processes import Process
from plugloom.model.secrets import mask_secrets
from plugloom.runtime.agent import Agent

from .saved_launch import SavedLaunch

Json = dict[str, Any]

RATE = 1000


class RateLimit:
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
class RunningAgent:
    agent: Agent
    adapter: Adapter
    launch: Launch
    launcher: Process | None = None
    cli: Process | None = None
    defaults: dict[str, Json] = field(default_factory=dict)
    """The options of each arrow that it was given as a default, whether or not it still has that arrow."""
    named: bool = False
    """The person chose its name."""
    link: AgentLink = field(init=False)
    orders: asyncio.Future[Json] | None = None
    """Set while the launcher waits to hear of a restart."""
    restarted: asyncio.Future[None] | None = None
    """Set during a restart."""
    poller: asyncio.Task[None] | None = None
    rate_limit: RateLimit = field(default_factory=RateLimit)

    def save(self) -> None:
        # A restart needs the flags as they were, but not the first prompt, which may hold a secret.
        needed = self.adapter.resume(self.launch.args, "") or ()
        launch = replace(self.launch, args=[arg if arg in needed else mask_secrets(arg) for arg in self.launch.args])
        SavedLaunch(launch=launch, launcher=self.launcher, cli=self.cli, defaults=self.defaults).save()

    def remove_folder(self) -> None:
        shutil.rmtree(self.launch.folder, ignore_errors=True)
