"""Which process is at the other end of a connection."""

import asyncio
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

import psutil
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from plugloom.host import callers

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # macOS

Ports = tuple[int, int]
"""Of a TCP connection: the caller's, and ours."""


class Peer:
    """It is looked up only when a route asks, and once for each connection."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._inside: bool | None = None
        self.over_tcp = transport.get_extra_info("socket").family != socket.AF_UNIX

    @property
    def pid(self) -> int | None:
        """As the kernel tells it, which it does only for the Unix socket."""
        if self.over_tcp:
            return None
        connection = self._transport.get_extra_info("socket")
        with suppress(OSError):
            if sys.platform == "darwin":
                return int(connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID))
            return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
        return None

    async def inside_agent(self) -> bool:
        if self._inside is None:
            self._inside = await self._look()
        return self._inside

    async def _look(self) -> bool:
        if self._transport.is_closing():
            return True
        if not self.over_tcp:
            return not (pid := self.pid) or await asyncio.to_thread(callers.inside_agent, pid)
        ends = (self._transport.get_extra_info("peername"), self._transport.get_extra_info("sockname"))
        if (inside := await asyncio.to_thread(_is_held_inside, (ends[0][1], ends[1][1]))) is not None:
            return inside
        # Nobody whom we can see holds it: it is an SSH tunnel or a browser outside WSL, unless it has hung up.
        return self._transport.is_closing()


class Protocol(HttpToolsProtocol):
    """Gives each request its connection's `Peer`, as `state.peer`."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.app_state = {"peer": Peer(transport)}
        super().connection_made(transport)


def _is_held_inside(ports: Ports) -> bool | None:
    """Whether a process inside an agent holds this connection. None if no process that we can see does."""
    if sys.platform != "linux":  # on macOS only root may list all connections at once
        eldest = _eldest_holder(ports)
        return callers.inside_agent(eldest) if eldest else None
    if not (holder := _any_holder(ports)):
        return None
    if not callers.inside_agent(holder):
        return False
    # A child holds its parent's connections for a moment as it starts, and counts as inside once it has gone.
    eldest = _eldest_holder(ports)
    return eldest is None or callers.inside_agent(eldest)


def _any_holder(ports: Ports) -> int | None:
    return next((found.pid for found in psutil.net_connections("tcp") if _joins(found, ports)), None)


def _eldest_holder(ports: Ports) -> int | None:
    """Slower, as it asks each process in turn."""
    holders = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(_joins(connection, ports) for connection in process.net_connections("tcp")):
                holders.append((process.create_time(), process.pid))
    return min(holders)[1] if holders else None


def _joins(connection: Any, ports: Ports) -> bool:
    return bool(connection.raddr) and (connection.laddr.port, connection.raddr.port) == ports
