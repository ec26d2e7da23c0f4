"""One running server: started, watched, and started again when it fails."""

import asyncio
import contextvars
import math
import time
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from plugloom.launch.environment import looks_secret
from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import clean, one_line

from ..cli import Cli
from ..protocol import INTERNAL_ERROR, METHOD_NOT_FOUND, Catalogue, Json, Progress, RpcError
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
SHORTEST_SECRET = 8


class Upstream:
    def __init__(self, name: str, server: Server, cli: Cli) -> None:
        self._name, self._server = name, server
        self.cli = cli
        """Whose folder, environment and roots it has. A shared server has those of its oldest user."""
        self.catalogue: Catalogue | None = None
        """As last listed. It stays through a failure, so that the model's tools and its cached prompt do."""
        self.trouble = ""
        """Why it is not serving."""
        self.stray = ""
        """A sentence on the first line of its output that was not MCP."""
        self.listeners: set[Callable[[], None]] = set()
        self._connection: Connection | None = None
        self._written = self._written_before = bytearray()
        self._secrets: list[str] = []
        self._calls: dict[asyncio.Timeout, Cli] = {}
        """Each open request's time limit, and who waits for it."""
        self._questions = 0
        """How many of its questions the person has yet to answer. Its silence meanwhile is no hang."""
        self._serving: asyncio.Task[None] | None = None
        self._serving_since = math.inf
        self._settled, self._broken, self._hurry = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._probing: asyncio.Task[None] | None = None
        self._announcing: asyncio.Task[None] | None = None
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
            raise Refused(f"{self.trouble} {self.stray}\n{self.stderr}".strip())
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
        if self._serving:  # it may still be ending the process
            await asyncio.wait([self._serving])

    def announce_roots(self) -> None:
        if self._connection:
            self._announcing = _detached(self._connection.announce_roots())

    async def request(self, method: str, params: Json, progress: Progress, caller: Cli) -> Json:
        try:
            return await self._request(method, params, progress, caller)
        except Expired:
            return await self._request(method, params, progress, caller)

    async def _request(self, method: str, params: Json, progress: Progress, caller: Cli) -> Json:
        await self.ready()
        if (connection := self._connection) is None:
            raise Refused(self.trouble)
        loop, seconds = asyncio.get_running_loop(), self._server.timeout
        limit = asyncio.timeout(seconds)

        def advanced(report: Json) -> None:
            if limit in self._calls:
                self._extend(limit)
                progress(report)

        doubt = loop.call_later(SLOW / 2, self._probe, connection)  # only an answer calls it off
        self._calls[limit] = caller
        try:
            async with limit:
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
            del self._calls[limit]
        doubt.cancel()
        return result

    def _extend(self, limit: asyncio.Timeout) -> None:
        if not limit.expired():
            limit.reschedule(None if self._questions else asyncio.get_running_loop().time() + self._server.timeout)

    async def _ask(self, method: str, params: Json) -> Json:
        """Pass one of the server's requests on to the CLI."""
        if method == "roots/list":
            return await self.cli.ask(method, params)
        if method != "elicitation/create":
            raise RpcError(METHOD_NOT_FOUND, f"The MCP server {self._name} asks for {method}, which does not pass.")
        callers = set(self._calls.values()) or {self.cli}
        if len(callers) > 1:
            raise RpcError(INTERNAL_ERROR, "Several agents are waiting, and the question does not say whose it is.")
        self._count_questions(+1)
        try:  # the CLI takes the question for plugloom's own
            return await callers.pop().ask(method, params | {"message": f"{self._name}: {params.get('message', '')}"})
        finally:
            self._count_questions(-1)

    def _count_questions(self, change: int) -> None:
        self._questions += change
        for limit in self._calls:
            self._extend(limit)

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
            serving = self._serving = asyncio.create_task(self._serve(sdk))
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
        loop, seconds = asyncio.get_running_loop(), self._server.timeout
        late = f"It has not started in {SLOW:g} s, and gets {seconds:g} s in all."
        timers = [
            loop.call_later(SLOW, self._report, late),
            loop.call_later(max(seconds, SLOW), self._break, f"It did not start in {max(seconds, SLOW):g} s."),
        ]
        self.stray = ""
        async with AsyncExitStack() as afterwards:
            for timer in timers:
                afterwards.callback(timer.cancel)
            try:
                transport, capabilities = await self._open(sdk, afterwards)
                async with (
                    transport as streams,
                    sdk.connect(streams, self._name, capabilities, self._ask) as connection,
                ):
                    await connection.follow_catalogue(lambda catalogue: self._publish(connection, catalogue, timers))
            except Exception as error:
                self._break(sdk.explain(self._name, error))
                # `_keep_running` cancels this, and must not cut short the end of the process.
                # If it has already, the error came from closing, and no second cancel will follow.
                if not (self._serving and self._serving.cancelling()):
                    await asyncio.Future()

    async def _open(self, sdk: Any, afterwards: AsyncExitStack) -> tuple[Any, Json]:
        """The transport to the server, and the CLI's capabilities."""
        env, variables, capabilities = await self.cli.introduce()
        server, self._secrets = await asyncio.to_thread(secrets.unseal, self._name, self._server, variables)
        if not server.command:
            return sdk.remote(self._name, server, self._break), capabilities
        hidden = {name: value for name, value in env.items() if looks_secret(name)}
        self._secrets += [value for value in hidden.values() if len(value) >= SHORTEST_SECRET]
        if server.shared:  # one project's keys must not serve another's agents
            env = {name: value for name, value in env.items() if name not in hidden}
        process = await Process.start(server, self.cli.cwd(), env, self._written)
        afterwards.push_async_callback(process.stop)
        return sdk.local(process, self._note_stray, self._break), capabilities

    def _publish(self, connection: "Connection", catalogue: Catalogue, timers: list[asyncio.TimerHandle]) -> None:
        for timer in timers:
            timer.cancel()
        if not self._broken.is_set():
            self.catalogue, self._connection = catalogue, connection
            self._serving_since = min(self._serving_since, time.monotonic())
            self._report("")

    def _note_stray(self, line: bytes) -> None:
        """Many working servers greet or log on their output. The CLIs skip such lines, and so do we."""
        if not self.stray:
            text = self._masked(line[:2000].decode(errors="replace"))
            self.stray = f"It printed what is not MCP: “{one_line(text, 120)}”."
            if self._connection:
                self._report(self.trouble)

    def _probe(self, connection: "Connection") -> None:
        """A call takes long. That is the tool's right, as long as the server still answers a ping."""

        async def probe() -> None:
            ping = asyncio.create_task(connection.ping())
            await asyncio.wait([ping], timeout=SLOW / 2)
            if not ping.done() and connection is self._connection and not self._questions:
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
