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
        if pid := await asyncio.to_thread(_owner, ends[0][1], ends[1][1]):
            return await asyncio.to_thread(callers.inside_agent, pid)
        # Nobody whom we can see holds it: it is an SSH tunnel or a browser outside WSL, unless it has hung up.
        return self._transport.is_closing()


class Protocol(HttpToolsProtocol):
    """Gives each request its connection's `Peer`, as `state.peer`."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.app_state = {"peer": Peer(transport)}
        super().connection_made(transport)


def _owner(own_port: int, our_port: int) -> int | None:
    def is_it(connection: Any) -> bool:
        return bool(connection.raddr) and (connection.laddr.port, connection.raddr.port) == (own_port, our_port)

    if sys.platform == "linux":
        return next((found.pid for found in psutil.net_connections("tcp") if is_it(found)), None)
    for process in psutil.process_iter():  # on macOS only root may list all connections at once
        with suppress(psutil.Error):
            if any(map(is_it, process.net_connections("tcp"))):
                return process.pid
    return None
