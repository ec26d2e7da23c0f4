"""The servers that run: each from its first arrow to its last."""

import asyncio
from collections.abc import Callable

from plugloom.runtime.agent import Agent

from .spec import Server
from .upstream import Upstream


class Pool:
    def __init__(self) -> None:
        self._running: dict[tuple[str, str, str], Upstream] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    def join(self, name: str, server: Server, agent: Agent, listener: Callable[[], None]) -> Upstream:
        key = (name, server.model_dump_json(), "" if server.shared else agent.id)
        if key not in self._running:
            self._running[key] = Upstream(name, server, agent.cwd, lambda: agent.env)
        upstream = self._running[key]
        upstream.listeners.add(listener)
        upstream.retry()
        return upstream

    def leave(self, upstream: Upstream, listener: Callable[[], None]) -> None:
        upstream.listeners.discard(listener)
        asyncio.get_running_loop().call_soon(self._sweep)  # an arrow whose options have changed joins again at once

    async def close(self) -> None:
        for upstream in self._running.values():
            upstream.listeners.clear()
        self._sweep()
        await asyncio.gather(*self._stopping)

    def _sweep(self) -> None:
        for key in [key for key, upstream in self._running.items() if not upstream.listeners]:
            self._stopping.add(task := asyncio.create_task(self._running.pop(key).stop()))
            task.add_done_callback(self._stopping.discard)
