"""An agent's terminal in the page: a tmux client on a pseudo-terminal, behind a WebSocket.

Bytes are keys on the way in and output on the way out. Text from the page is its size, as `[columns, rows]`. While a
tab does not ask for output none is read, and tmux then skips that client without holding up the CLI.
"""

import asyncio
import os
import signal
import subprocess
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket
from pydantic import Field, TypeAdapter, ValidationError

from plugloom.model.errors import Refused
from plugloom.server.deps import HostDep
from plugloom.server.rights import closed_to_agents

from . import sessions
from .sockets import accept, serve_on_demand

router = APIRouter(prefix="/v1/canvas/agents/{agent}")

FINISHED = 4000
"""The close code that tells the page not to connect again."""
_RESET = "\x1bc\x1b[?25l"

Cells = Annotated[int, Field(ge=1, le=2000)]
_SIZE = TypeAdapter(tuple[Cells, Cells])


@router.get("/attach")
@closed_to_agents
async def attach(host: HostDep, agent: str) -> list[str]:
    """The command that `plugloom attach` runs."""
    found = host.board.agent(agent)
    session = sessions.of(host, found)
    if not await session.answers():
        raise Refused(f"The terminal of {found.name} has closed.")
    return session.command("attach-session")


@router.websocket("/terminal")
async def terminal(
    host: HostDep,
    socket: WebSocket,
    agent: str,
    columns: Annotated[int, Query(ge=1, le=2000)] = 80,
    rows: Annotated[int, Query(ge=1, le=2000)] = 24,
) -> None:
    await accept(socket)
    try:
        session = sessions.of(host, host.board.agent(agent))
        if session.running:
            client = Client(session.command("attach-session"), columns, rows)
            try:
                if not await serve_on_demand(socket, client.read, client.take):
                    return
            finally:
                await client.close()
        if await session.answers():  # it was only detached
            await socket.close()
            return
        farewell = session.last_screen() or "This terminal has closed."
    except Refused as refusal:
        farewell = str(refusal)
    await socket.send_bytes((_RESET + farewell.replace("\n", "\r\n")).encode())
    await socket.close(FINISHED)


class Client:
    def __init__(self, command: list[str], columns: int, rows: int) -> None:
        self._fd, inner = os.openpty()
        try:
            termios.tcsetwinsize(self._fd, (rows, columns))
            self._process = subprocess.Popen(
                command, stdin=inner, stdout=inner, stderr=inner, env=sessions.environment(), start_new_session=True
            )
        except OSError as error:
            os.close(self._fd)
            raise Refused(f"tmux cannot be run: {error.strerror}.") from None
        finally:
            os.close(inner)
        os.set_blocking(self._fd, False)

    async def read(self) -> bytes:
        """Empty once tmux has let go of the terminal."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                return os.read(self._fd, 1 << 16)
            except BlockingIOError:
                await self._ready(loop.add_reader, loop.remove_reader)
            except OSError:
                return b""

    async def take(self, message: str | bytes) -> None:
        with suppress(OSError, termios.error, ValidationError):
            if isinstance(message, bytes):
                await self._write(message)
            else:
                columns, rows = _SIZE.validate_json(message)
                termios.tcsetwinsize(self._fd, (rows, columns))
                self._process.send_signal(signal.SIGWINCH)

    async def close(self) -> None:
        os.close(self._fd)
        self._process.kill()
        await asyncio.to_thread(self._process.wait)

    async def _write(self, keys: bytes) -> None:
        loop = asyncio.get_running_loop()
        while keys:
            try:
                keys = keys[os.write(self._fd, keys) :]
            except BlockingIOError:
                await self._ready(loop.add_writer, loop.remove_writer)

    async def _ready(self, watch: Callable[[int, Callable[[], None]], None], unwatch: Callable[[int], object]) -> None:
        ready = asyncio.Event()
        watch(self._fd, ready.set)
        try:
            await ready.wait()
        finally:
            unwatch(self._fd)
