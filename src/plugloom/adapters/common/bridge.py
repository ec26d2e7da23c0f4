"""The host's side of a bridge: JavaScript inside a CLI, which sends events up and polls for work.

    POST /agent/events  {events: [{name, ...}], wait, until?, seen}  ->  {answer?, ops?, state?, version?}
    POST /agent/poll    {seen, hold?}                                ->  {ops?, state?, version?}

Events come in order. With `wait`, the CLI stands still for the last one's answer, up to the time `until`. `state` is
all that the bridge needs to know, such as which events to wait on and what to draw; it is sent whenever `seen` is not
its `version`. An op is `{op, args, id?}`; one with an id is answered by `{name: "result", id, value | error}`.
"""

import asyncio
import itertools
import logging
import math
import time
import zlib
from contextlib import suppress
from typing import Any

import orjson

from plugloom.adapters.base import Adapter, AgentLink, Json, Launch
from plugloom.runtime import guard
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Unavailable

POLL_SECONDS = 240
MAX_OPS = 50

_log = logging.getLogger("plugloom")


class BridgeLink(AgentLink):
    held_routes = ("poll",)

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self.heard = 0.0
        """When the bridge last spoke, by the monotonic clock. 0 if it never has."""
        self.polls = 0
        """How many polls are open."""
        self._state: Json = {}
        self._version = self._seen = 0
        self._ops: list[Json] = []
        self._ids = itertools.count(time.time_ns() // 1000)  # an answer meant for an earlier host must not fit
        self._results: dict[int, asyncio.Future[Any]] = {}
        self._news = asyncio.Event()
        self._caught_up = asyncio.Event()

    async def decode(self, event: Json, waiting: bool) -> Any:
        """Dispatch one of the bridge's events, and return its answer."""
        raise NotImplementedError

    def state(self) -> Json:
        """What the bridge needs to know just now."""
        raise NotImplementedError

    async def receive(self, route: str, body: Any) -> Any:
        if route not in ("events", "poll"):
            return await super().receive(route, body)
        first, self.heard = not self.heard, time.monotonic()
        if first:
            self.refresh()
            self.board.changed(self.agent)
        if route == "poll":
            return await self._poll(body.get("seen"), body.get("hold", POLL_SECONDS))
        events, answer = body["events"], None
        waiting = bool(body.get("wait")) and time.time() < body.get("until", math.inf)
        for event in events:
            name, answer = event.get("name"), None
            try:
                if name == "result":
                    self._take_result(event)
                else:
                    answer = await self.decode(event, waiting and event is events[-1])
            except (LookupError, TypeError, ValueError, AttributeError):  # one odd event must not cost the batch
                _log.exception("%s: the event %r could not be read", self.agent.name, name)
        if self.agent.pending:  # the bridge must know to wait on whatever can carry it
            self.refresh()
        return self._with_news({"answer": answer}, body.get("seen"))

    def refresh(self) -> None:
        state = self.state()
        if state != self._state:
            self._state, self._version = state, zlib.crc32(orjson.dumps(state))
            self._caught_up.clear()
            self._news.set()

    async def settle(self) -> None:
        self.refresh()
        if (self.polls or time.monotonic() - self.heard < 1) and self._seen != self._version:
            self._caught_up.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), guard.AWAIT_DEADLINE)

    def push(self, op: str, args: object = None, **more: Any) -> None:
        """Have the bridge do something, and do not wait for it."""
        self._ops = [*self._ops[-MAX_OPS:], {"op": op, "args": args, **more}]
        self._news.set()

    async def request(self, op: str, args: object = None, seconds: float = 10) -> Any:
        """Have the bridge do something, and return what came of it."""
        number = next(self._ids)
        result = self._results[number] = asyncio.get_running_loop().create_future()
        self.push(op, args, id=number)
        try:
            return await asyncio.wait_for(result, seconds)
        except TimeoutError:
            raise Unavailable(f"{self.adapter.title} gave no answer in {seconds:g} s.") from None
        finally:
            del self._results[number]
            self._ops = [queued for queued in self._ops if queued.get("id") != number]

    def close(self) -> None:
        self._news.set()
        for result in self._results.values():
            if not result.done():
                result.set_exception(Unavailable(f"{self.adapter.title} has exited."))

    def _take_result(self, event: Json) -> None:
        if (result := self._results.get(event.get("id", 0))) and not result.done():
            if "error" in event:
                result.set_exception(Unavailable(str(event["error"])))
            else:
                result.set_result(event.get("value"))

    async def _poll(self, seen: int | None, seconds: float) -> Json:
        self._seen = seen or 0
        if seen == self._version:
            self._caught_up.set()
            if not self._ops:
                self._news.clear()
                self.polls += 1
                try:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._news.wait(), min(seconds, POLL_SECONDS))
                finally:
                    self.polls -= 1
                    self.heard = time.monotonic()
        return self._with_news({}, seen)

    def _with_news(self, reply: Json, seen: int | None) -> Json:
        if seen != self._version:
            reply["state"], reply["version"] = self._state, self._version
        if self._ops:
            reply["ops"], self._ops = self._ops, []
        return reply
