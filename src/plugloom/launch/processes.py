"""Tell whether a process lives, and end a CLI whole. Only the host uses this: psutil would slow a launch."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

GRACE = 10


class Process(NamedTuple):
    """The group is there to tell a process from a later one with the same id."""

    pid: int
    group: int

    @property
    def alive(self) -> bool:
        try:  # in a container, nobody may be there to reap an orphan
            return os.getpgid(self.pid) == self.group and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except (OSError, psutil.Error):
            return False

    def end(self) -> None:
        """Ask it and its descendants to exit, and after a while make them. This blocks.

        Several CLIs are wrappers, which would leave the real program behind on the terminal. An agent's own commands
        have groups of their own, and are left alone.
        """
        family = self._family()
        _signal_and_wait(family, (signal.SIGTERM, signal.SIGCONT))
        _signal_and_wait(family, (signal.SIGKILL,))

    def _family(self) -> list["Process"]:
        if not self.alive:
            return []
        try:
            descendants = psutil.Process(self.pid).children(recursive=True)
        except psutil.Error:
            return [self]
        return [self, *(Process(descendant.pid, self.group) for descendant in descendants)]


def _signal_and_wait(family: Sequence[Process], numbers: Sequence[int]) -> None:
    for member in family:
        if member.alive:
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(member.pid, number)
    deadline = time.monotonic() + GRACE
    while any(member.alive for member in family) and time.monotonic() < deadline:
        time.sleep(0.05)
