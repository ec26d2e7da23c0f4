"""A local server's process. The SDK's own hides the exit status, and logs a traceback for every stray line."""

import asyncio
import os
import re
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.relay import Lines
from plugloom.model.errors import Refused

from .spec import Server

GRACE_SECONDS = 1
MAX_LINE = 64 << 20
KEPT_STDERR = 4000

_HOME = re.compile(r"^(-[\w-]+=)?~(?=/|$)")


class Process:
    def __init__(self, child: asyncio.subprocess.Process, stderr: bytearray) -> None:
        self._child, self._stderr = child, stderr
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, server: Server, cwd: Path, env: Mapping[str, str], stderr: bytearray) -> "Process":
        """`stderr` is kept filled with the end of what it writes there."""
        home = env.get("HOME") or str(Path.home())
        place, program, *args = (
            _HOME.sub(lambda at: (at[1] or "") + home, word) for word in (server.cwd, *server.command)
        )
        folder = cwd / place
        pipe = asyncio.subprocess.PIPE
        if not folder.is_dir():
            raise Refused(f"Its folder {folder} does not exist.")
        try:
            child = await asyncio.create_subprocess_exec(
                program,
                *args,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env={**env, "PWD": str(folder), **server.env},
                start_new_session=True,  # so that what it starts can be ended with it
            )
        except OSError as error:
            raise Refused(f"{program} cannot be started: {error.strerror}.") from None
        return cls(child, stderr)

    async def lines(self) -> AsyncIterator[bytes]:
        assert self._child.stdout
        lines = Lines()
        while piece := await self._child.stdout.read(1 << 16):
            if lines.waiting > MAX_LINE:
                raise Refused(f"It printed a line of more than {MAX_LINE >> 20} MB.")
            for line in lines.feed(piece):
                yield line

    def write(self, line: bytes) -> None:
        assert self._child.stdin
        if not self._child.stdin.is_closing():
            self._child.stdin.write(line)

    async def how_it_ended(self) -> str:
        """Wait for its exit and its last words, and say how it ended."""
        status = await self._child.wait()
        await asyncio.wait([self._listening], timeout=0.2)
        return f"It was ended by signal {-status}." if status < 0 else f"It exited with status {status}."

    async def stop(self) -> None:
        """Close its input, which is how MCP asks, and then insist."""
        assert self._child.stdin
        self._child.stdin.close()
        try:
            await self._await_exit()
            self._signal(signal.SIGTERM)
            await self._await_exit()
        finally:
            self._signal(signal.SIGKILL)
            self._listening.cancel()
        await self._await_exit()

    async def _await_exit(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._child.wait(), GRACE_SECONDS)

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self._child.pid, number)

    async def _listen(self) -> None:
        assert self._child.stderr
        while piece := await self._child.stderr.read(1 << 17):
            self._stderr[:] = (self._stderr + piece[-KEPT_STDERR:])[-KEPT_STDERR:]
            await asyncio.sleep(0.02)  # a flood must not take the host's thread
