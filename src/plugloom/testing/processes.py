"""Find and end the processes that a sandbox started, daemons included, and no others."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil

from .waiting import until


class Descendants:
    """The processes that start from now on and inherit `mark`, a unique NAME=VALUE, in their environment.

    The process named in `pid_file` counts too, in case it dropped the mark, as long as it still has the VALUE.
    """

    def __init__(self, mark: str, pid_file: Path) -> None:
        self._mark = mark
        self._pid_file = pid_file
        self._older = set(psutil.pids())

    def alive(self) -> list[int]:
        marks = dict.fromkeys(set(psutil.pids()) - self._older, self._mark)
        with suppress(OSError, ValueError):
            marks[int(self._pid_file.read_text())] = self._mark.partition("=")[2]
        return sorted(pid for pid, mark in marks.items() if mark in _environment(pid))

    def end(self) -> None:
        with suppress(TimeoutError):
            self._end_with(signal.SIGTERM, timeout=3)
        self._end_with(signal.SIGKILL, timeout=60)

    def _end_with(self, number: int, timeout: float) -> None:
        """Signal each process once, also one that starts meanwhile: a launcher replaces a host that has gone."""
        signalled: set[int] = set()

        def all_gone() -> bool:
            alive = self.alive()
            for pid in set(alive) - signalled:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
            signalled.update(alive)
            return not alive

        until(all_gone, timeout, explain=self.alive)


def _environment(pid: int) -> str:
    try:
        return "\0".join(f"{name}={value}" for name, value in psutil.Process(pid).environ().items())
    except (OSError, psutil.Error):  # gone, or another user's
        return ""
