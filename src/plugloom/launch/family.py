"""End a CLI whole. Several are wrappers, which would leave the real program behind on the terminal."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

GRACE = 10


def end(pid: int, group: int) -> None:
    """Ask a process and its descendants in its group to exit, and after a while make them. This blocks."""
    parents = _parents(group)
    family = [pid] if pid in parents else []
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
        for member in family:
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(member, number)
        deadline = time.monotonic() + GRACE
        while (family := [*_parents(group).keys() & family]) and time.monotonic() < deadline:
            time.sleep(0.05)


def _parents(group: int) -> dict[int, int]:
    """The parent of each live process in a group. An agent's own commands have groups of their own."""
    rows = []
    if os.path.exists("/proc/self/stat"):  # a small Linux may have no ps
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                rows.append([stat.parent.name, *stat.read_bytes().rpartition(b") ")[2].decode().split()[:3]])
    else:
        listed = subprocess.run(["ps", "-A", "-o", "pid=,stat=,ppid=,pgid="], capture_output=True, text=True)
        rows = [line.split() for line in listed.stdout.splitlines()]
    return {int(pid): int(parent) for pid, state, parent, own in rows if int(own) == group and state[0] != "Z"}
