"""The servers that run: each from its first arrow to its last."""

import asyncio
from collections.abc import Callable

from ..cli import Cli
from ..protocol import Catalogue
from .spec import Server
from .upstream import Upstream

Listener = Callable[[], None]


class Pool:
    def __init__(self) -> None:
        self._running: dict[tuple[str, str, Cli | None], Upstream] = {}
        self._users: dict[Upstream, dict[Listener, Cli]] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    def join(self, name: str, server: Server, cli: Cli, listener: Listener) -> Upstream:
        key = (name, server.model_dump_json(), None if server.shared else cli)
        if key not in self._running:
            self._running[key] = Upstream(name, server, cli)
        upstream = self._running[key]
        self._users.setdefault(upstream, {})[listener] = cli
        upstream.listeners.add(listener)
        cli.roots_listeners.add(upstream.announce_roots)
        upstream.retry()
        return upstream

    def leave(self, upstream: Upstream, listener: Listener) -> None:
        upstream.listeners.discard(listener)
        users = self._users.get(upstream, {})
        if cli := users.pop(listener, None):
            cli.roots_listeners.discard(upstream.announce_roots)
        upstream.cli = next(iter(users.values()), upstream.cli)
        asyncio.get_running_loop().call_soon(self._sweep)  # an arrow whose options have changed joins again at once

    async def try_out(self, name: str, server: Server, cli: Cli) -> Catalogue:
        """Start a server once, apart from any agent. It ends even if this is cancelled, or the host stops."""
        key = (name, "", cli)
        upstream = self._running[key] = Upstream(name, server, cli)
        try:
            return await upstream.outcome()
        finally:
            if key in self._running:
                await asyncio.shield(self._stop(key))

    async def close(self) -> None:
        for key in list(self._running):
            self._running[key].listeners.clear()
            self._stop(key)
        await asyncio.gather(*self._stopping)

    def _sweep(self) -> None:
        for key, upstream in list(self._running.items()):
            if self._users.get(upstream) == {}:
                self._stop(key)

    def _stop(self, key: tuple[str, str, Cli | None]) -> asyncio.Task[None]:
        upstream = self._running.pop(key)
        self._users.pop(upstream, None)
        self._stopping.add(task := asyncio.create_task(upstream.stop()))
        task.add_done_callback(self._stopping.discard)
        return task
