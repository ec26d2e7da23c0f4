"""The control channel: what goes from the host to a bridge."""

import asyncio
import itertools
import time
from contextlib import suppress
from typing import Any

from plugloom.adapters.common.records import Json
from plugloom.runtime import guard
from plugloom.runtime.link import Unavailable

POLL_SECONDS = 240
MOST_ACTIONS = 50


class Channel:
    def __init__(self, title: str) -> None:
        self._title = title
        self.heard = 0.0
        """When the bridge last spoke, by the monotonic clock. 0 if it never has."""
        self._polls = 0
        self._state: Json = {}
        self._version = self._seen = 0
        self._actions: list[Json] = []
        self._ids = itertools.count(time.time_ns() // 1000)  # an earlier host's actions and versions must not fit
        self._results: dict[int, asyncio.Future[Any]] = {}
        self._news = asyncio.Event()
        self._caught_up = asyncio.Event()

    @property
    def silence(self) -> float:
        """Seconds since the bridge was last on the line."""
        return 0 if self._polls else time.monotonic() - self.heard

    def show(self, state: Json) -> None:
        if state != self._state:
            self._state, self._version = state, next(self._ids)
            self._caught_up.clear()
            self.wake()

    def wake(self) -> None:
        """End the polls that are open."""
        self._news.set()

    async def settle(self) -> None:
        """Return once the bridge has the state, or has had its chance."""
        if self.silence < 1 and self._seen != self._version:
            self._caught_up.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), guard.AWAIT_DEADLINE)

    def start(self, name: str, args: object = None) -> int:
        """Have the bridge carry out an action, and return the action's id."""
        id = next(self._ids)
        self._actions = [*self._actions[-MOST_ACTIONS:], {"id": id, "name": name, "args": args}]
        self.wake()
        return id

    async def perform(self, name: str, args: object = None, seconds: float = 10) -> Any:
        """As `start`, but return what came of it. An action that the bridge has not taken by then is withdrawn."""
        id = self.start(name, args)
        result = self._results[id] = asyncio.get_running_loop().create_future()
        try:
            return await asyncio.wait_for(result, seconds)
        except TimeoutError:
            raise Unavailable(f"{self._title} gave no answer in {seconds:g} s.") from None
        finally:
            del self._results[id]
            self._actions = [action for action in self._actions if action["id"] != id]

    def take_result(self, event: Json) -> None:
        result = self._results.get(event["id"])
        if result is None or result.done():
            return
        if "error" in event:
            result.set_exception(Unavailable(str(event["error"])))
        else:
            result.set_result(event.get("value"))

    async def poll(self, seen: int | None, hold: float) -> None:
        """Return once there is news for a bridge that has `seen` this version."""
        self._seen = seen or 0
        if seen != self._version:
            return
        self._caught_up.set()
        if not self._actions:
            await self.hold(hold)

    async def hold(self, seconds: float) -> None:
        self._news.clear()
        self._polls += 1
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(seconds, POLL_SECONDS))
        finally:
            self._polls -= 1
            self.heard = time.monotonic()

    def news(self, seen: int | None) -> Json:
        news: Json = {}
        if seen != self._version:
            news["state"], news["version"] = self._state, self._version
        if self._actions:
            news["actions"], self._actions = self._actions, []
        return news

    def close(self) -> None:
        self.wake()
        for result in self._results.values():
            if not result.done():
                result.set_exception(Unavailable(f"{self._title} has exited."))
