"""Keeps a plugin from acting on the world while it is shown the past. A guard against accidents, and no sandbox."""

import os
import sys
from collections.abc import Collection
from typing import Any

_STARTS = frozenset({"subprocess.Popen", "os.posix_spawn", "os.exec", "os.system"})
_CONNECTS = frozenset({"socket.connect", "socket.sendto", "socket.getaddrinfo"})


def seal(consulted: Collection[str]) -> None:
    """From now on this process connects to nothing, and starts no program but those that the plugin consults."""

    def refuse(event: str, args: tuple[Any, ...]) -> None:
        if event in _CONNECTS:
            raise PermissionError("a replay opens no connection")
        if event in _STARTS and (event == "os.system" or os.path.basename(os.fsdecode(args[0])) not in consulted):
            raise PermissionError("a replay runs no command")

    sys.addaudithook(refuse)
