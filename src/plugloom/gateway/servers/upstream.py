"""One running server: started, watched, and started again when it fails."""

import asyncio
import contextvars
import math
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import clean, one_line

from ..protocol import Catalogue, Json, Progress
from . import secrets
from .faults import Expired, Lost
from .process import Process
from .spec import Server

if TYPE_CHECKING:
    from .connection import Connection

SLOW = 10.0
"""Seconds of silence after which it shows as failing. It is restarted only after its own `timeout`."""
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 300.0
STEADY = 60.0
"""Seconds of good service after which the pause is short again."""
DRAIN = 2.0
"""Seconds that other calls get to finish before a restart."""


class Upstream:
    def __init__(self, name: str, server: Server, cwd: Path, env: Callable[[], Mapping[str, str]]) -> None:
        self._name, self._server, self._cwd, self._env = name, server, cwd, env
        self.catalogue: Catalogue | None = None
        """As last listed. It stays through a failure, so that the model's tools and its cached prompt do."""
        self.trouble = ""
        """Why it is not serving."""
        self.banner = ""
        """A sentence on the rubbish that it printed while it started."""
        self.listeners: set[Callable[[], None]] = set()
        self._connection: Connection | None = None
        self._written = self._written_before = bytearray()
        self._secrets: list[str] = []
        self._calls, self._serving_since = 0, math.inf
        self._settled, self._broken, self._hurry = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._probing: asyncio.Task[None] | None = None
        self._running = _detached(self._keep_running())

    @property
    def stderr(self) -> str:
        """The end of what it has written, if it is in trouble."""
        written = self._written or self._written_before
        return self._masked(written.decode(errors="replace")).strip() if self.trouble else ""

    async def ready(self) -> None:
        """Return once it serves, has failed, or is slow to start."""
        await self._settled.wait()

    async def outcome(self) -> Catalogue:
        """Wait for the end of its first start, however slow. Raises `Refused` if that failed."""
        reported = asyncio.Event()
        self.listeners.add(reported.set)
        while self.catalogue is None and not self._broken.is_set():
            await reported.wait()
            reported.clear()
        if self.catalogue is None:
            raise Refused(f"{self.trouble} {self.banner}\n{self.stderr}".strip())
        return self.catalogue

    def retry(self) -> None:
        """Cut the pause after a failure short."""
        if self._broken.is_set() and not self._running.done():
            self._settled.clear()
            self._hurry.set()

    async def stop(self) -> None:
        self._connection, self.trouble = None, self.trouble or "It has been switched off."
        self._settled.set()
        self._running.cancel()
        await asyncio.wait([self._running])

    async def request(self, method: str, params: Json, progress: Progress) -> Json:
        try:
            return await self._request(method, params, progress)
        except Expired:
            return await self._request(method, params, progress)

    async def _request(self, method: str, params: Json, progress: Progress) -> Json:
        await self.ready()
        if (connection := self._connection) is None:
            raise Refused(self.trouble)
        loop, seconds, over = asyncio.get_running_loop(), self._server.timeout, False

        def advanced(report: Json) -> None:
            if not over and not limit.expired():
                limit.reschedule(loop.time() + seconds)
                progress(report)

        doubt = loop.call_later(SLOW / 2, self._probe, connection)  # only an answer calls it off
        self._calls += 1
        try:
            async with asyncio.timeout(seconds) as limit:
                result = await connection.request(method, params, advanced)
        except Expired:
            if connection is self._connection:  # servers drop idle sessions, which is no trouble
                self._connection = None
                self._broken.set()
                self.retry()
            raise
        except (TimeoutError, Lost) as error:
            silence = f"It gave no answer to {params.get('name', method)} in {seconds:g} s."
            if connection is self._connection:
                self._break(str(error) if isinstance(error, Lost) else silence)
            raise Refused(self.trouble or str(error) or silence) from None
        finally:
            self._calls, over = self._calls - 1, True
        doubt.cancel()
        return result

    async def _keep_running(self) -> None:
        try:  # a second of CPU, and 30 MB that a host with no server should not have
            sdk = await asyncio.to_thread(import_module, ".connection", __package__)
        except Exception as error:
            self._break(f"The MCP SDK did not load ({error}). After an upgrade, run `plugloom stop`.")
            return
        pause = FIRST_PAUSE
        while True:
            self._serving_since = math.inf
            self._broken.clear()
            self._hurry.clear()
            self._written, self._written_before = bytearray(), self._written
            serving = asyncio.create_task(self._serve(sdk))
            try:
                await self._broken.wait()
                for _ in range(20):
                    await asyncio.sleep(DRAIN / 20 if self._calls else 0)
            finally:
                serving.cancel()
                await asyncio.wait([serving])
            pause = FIRST_PAUSE if time.monotonic() - self._serving_since > STEADY else pause
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hurry.wait(), pause)
            pause = min(pause * 2, LONGEST_PAUSE)

    async def _serve(self, sdk: Any) -> None:
        changed, loop, seconds = asyncio.Event(), asyncio.get_running_loop(), self._server.timeout
        late = f"It has not started in {SLOW:g} s, and gets {seconds:g} s in all."
        timers = [
            loop.call_later(SLOW, self._report, late),
            loop.call_later(max(seconds, SLOW), self._break, f"It did not start in {max(seconds, SLOW):g} s."),
        ]
        self.banner = ""
        try:
            server, self._secrets = await asyncio.to_thread(secrets.unseal, self._name, self._server, self._env())
            if server.command:
                process = await Process.start(server, self._cwd, self._env(), self._written)
                transport = sdk.local(process, self._rubbish, self._break)
            else:
                transport = sdk.remote(self._name, server, self._break)
            async with transport as streams, sdk.connect(self._name, streams, changed.set) as connection:
                while not self._broken.is_set():
                    catalogue = await connection.catalogue()
                    for timer in timers:
                        timer.cancel()
                    if not self._broken.is_set():
                        self.catalogue, self._connection = catalogue, connection
                        self._serving_since = min(self._serving_since, time.monotonic())
                        self._report("")
                    await changed.wait()
                    await asyncio.sleep(0.05)  # changes come in bursts
                    changed.clear()
        except Exception as error:
            self._break(sdk.explain(self._name, error))
        finally:
            for timer in timers:
                timer.cancel()

    def _rubbish(self, line: bytes) -> None:
        """Many working servers greet on their output, so until it has started, that alone does not restart it."""
        printed = f"It printed what is not MCP: “{one_line(self._masked(line[:1000].decode(errors='replace')), 120)}”."
        if self._connection:
            self._break(printed)
        elif not self.banner:
            self.banner = printed

    def _probe(self, connection: "Connection") -> None:
        """A call takes long. That is the tool's right, as long as the server still answers a ping."""

        async def probe() -> None:
            ping = asyncio.create_task(connection.ping())
            await asyncio.wait([ping], timeout=SLOW / 2)
            if not ping.done() and connection is self._connection:
                self._report(f"It has stopped answering, and is restarted after {self._server.timeout:g} s of silence.")
                while not ping.done() and connection is self._connection:
                    await asyncio.wait([ping], timeout=self._server.timeout)
                    if not ping.done() and not self._calls and connection is self._connection:
                        self._break("It stopped answering.")
                if connection is self._connection:
                    self._report("")
            ping.cancel()

        if connection is self._connection and (self._probing is None or self._probing.done()):
            self._probing = _detached(probe())

    def _break(self, reason: str) -> None:
        if not self._broken.is_set():
            self._report(reason)
            self._connection = None
            self._broken.set()

    def _report(self, trouble: str) -> None:
        if not self._broken.is_set():
            self.trouble = one_line(self._masked(trouble), 400)
            self._settled.set()
            for listener in list(self.listeners):
                listener()

    def _masked(self, text: str) -> str:
        for secret in filter(None, self._secrets):
            text = text.replace(secret, secrets.MASKED)
        return mask_secrets(clean(text))


def _detached(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """It outlives the arrow or the request that caused it, so it takes none of their context."""
    return asyncio.create_task(work, context=contextvars.Context())
