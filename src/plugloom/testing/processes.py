"""Find and end the processes that a sandbox started, daemons included, and no others."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .waiting import until

PROC = Path("/proc/self/environ").exists()


class Descendants:
    """The processes that start from now on and inherit `mark`, a unique NAME=VALUE, in their environment.

    The process named in `pid_file` counts too, in case it dropped the mark, as long as it still has the VALUE.
    """

    def __init__(self, mark: str, pid_file: Path) -> None:
        self._mark = os.fsencode(mark)
        self._pid_file = pid_file
        self._older = _all_ids()

    def alive(self) -> list[int]:
        marks = dict.fromkeys(_all_ids() - self._older, self._mark)
        with suppress(OSError, ValueError):
            marks[int(self._pid_file.read_text())] = self._mark.partition(b"=")[2]
        return sorted(pid for pid, mark in marks.items() if mark in _environment(pid))

    def end(self) -> None:
        with suppress(TimeoutError):
            self._signal(signal.SIGTERM)
            until(lambda: not self.alive(), timeout=3)
        until(lambda: not self._signal(signal.SIGKILL), explain=self.alive)

    def _signal(self, number: int) -> list[int]:
        for pid in (found := self.alive()):
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        return found


def _all_ids() -> set[int]:
    return {int(name) for name in (os.listdir("/proc") if PROC else _ps("ax", "-o", "pid=").split()) if name.isdigit()}


def _environment(pid: int) -> bytes:
    try:
        return Path(f"/proc/{pid}/environ").read_bytes() if PROC else _ps("eww", "-o", "command=", "-p", str(pid))
    except OSError:  # gone, or another user's
        return b""


def _ps(*args: str) -> bytes:
    return subprocess.run(["ps", *args], capture_output=True).stdout
