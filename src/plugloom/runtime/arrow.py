"""An arrow: one plugin instance, and the only way into its code."""

import asyncio
import inspect
import time
from collections.abc import Callable, Collection, Coroutine, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plugloom.model.capabilities import Capability
from plugloom.model.drawing import Drawing, draw, safe_keys
from plugloom.model.effects import Effect, Tell, effects_of
from plugloom.model.errors import Refused
from plugloom.model.events import EVENTS, Event

from . import guard, options
from .agent import Agent, acting
from .card import Card, can_answer
from .memory import Memory
from .plugin import Plugin, Why
from .services import Cancellable, Entry, Watch

if TYPE_CHECKING:
    from .board import Board

STRIKES = 3
REST = 30.0
"""Seconds before a failing plugin gets another try."""
_HANDLERS = {event.handler for event in EVENTS}
_RECURRING = {*_HANDLERS, "connected", "problem", "note", "answers", "band", "pane", "card"}


class Arrow:
    def __init__(
        self,
        board: "Board",
        agent: Agent,
        card: Card,
        given: Mapping[str, Any],
        *,
        since: float,
        granted: bool = False,
        state: bytes = b"{}",
        leaving: bool = False,
    ) -> None:
        self.board, self.agent, self.card, self.options, self.since = board, agent, card, given, since
        self.granted = granted
        """The person drew it knowing that it approves."""
        self.leaving = leaving
        """It was removed, but a launch flag keeps it in effect until a restart."""
        self.state = Memory(state)
        self.plugin: Plugin | None = None
        self.active = False
        """Whether events reach it. The board works this out."""
        self.handlers: dict[type[Event], Callable[[Any], Any]] = {}
        self._answerable: list[type[Event]] = []
        self.rewrites = False
        self.system: dict[Tell, None] = {}
        """Its texts in the system prompt."""
        self.failures = 0
        self.fault = self.traceback = self._failed_in = ""
        self.resting_until = 0.0
        self.watches: list[Watch] = []
        self._chores: set[Cancellable] = set()
        self._drawings: dict[tuple[str, str], Drawing | None] = {}

    async def connect(self) -> None:
        self.failures, self.resting_until, self.fault, self.traceback = 0, 0, "", ""
        if self.card.plugin is not None and not self.leaving and not self.board.rules_out(self.card):
            await self.run("connected", self._instantiate, self.card.plugin, seconds=guard.LOAD_DEADLINE)
            if self.failures:  # half a start is not worth sending events to
                self._drop()
                self.after(REST, lambda: self.board.reconnect_soon(self))

    async def disconnect(self, why: Why) -> None:
        if self.plugin is not None:
            await self.run("disconnected", self.plugin.disconnected, why)
            self.save()
        self._drop()

    def call(self, name: str, function: Callable[..., Any], *args: Any, seconds: float = guard.DEADLINE) -> Any:
        """Run plugin code. A fault goes on record, and gives None."""
        token = acting.set(self)
        try:
            result = guard.run(function, *args, seconds=seconds)
        except BaseException as error:
            return self.fail(name, error)
        finally:
            acting.reset(token)
        if self.failures and not inspect.iscoroutine(result):
            self._recover(name)
        return result

    def hear(self, event: Event) -> Any:
        """As `call`, for the event's handler. It gives a list of effects or None, or a coroutine that does."""
        handler = self.handlers.get(type(event))
        if handler is None or ((self.resting_until or self.card.resting_until) and self.resting):
            return None
        token = acting.set(self)
        try:
            answer = guard.call(handler, event)
            if answer is not None:
                if inspect.iscoroutine(answer):
                    return self.finish(event.handler, _awaited_effects(answer, event), guard.AWAIT_DEADLINE)
                answer = guard.run(effects_of, answer, event)  # a generator does its work only here
        except BaseException as error:
            return self.fail(event.handler, error)
        finally:
            acting.reset(token)
        if self.failures:
            self._recover(event.handler)
        return answer

    async def run(self, name: str, function: Callable[..., Any], *args: Any, seconds: float = guard.DEADLINE) -> Any:
        """As `call`, for a `def` or an `async def` that may change what the plugin shows and remembers."""
        result = self.call(name, function, *args, seconds=seconds)
        if inspect.iscoroutine(result):
            result = await self.finish(name, result, max(seconds, guard.AWAIT_DEADLINE))
        self.stale()
        return result

    async def finish(self, name: str, work: Coroutine[Any, Any, Any], seconds: float | None) -> Any:
        try:
            async with asyncio.timeout(seconds) as limit:
                result = await guard.stepwise(work, self._step)
        except BaseException as error:
            if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
                raise
            return self.fail(name, guard.Overdue(f"It gave no answer in {seconds} s") if limit.expired() else error)
        if self.failures:
            self._recover(name)
        return result

    def fail(self, name: str, error: BaseException) -> None:
        if self.board.strict:
            raise error
        summary, self.traceback = (str(error), "") if isinstance(error, Refused) else guard.describe(error)
        self.fault, self._failed_in = f"{name}: {summary}", name
        self.failures += 1
        if isinstance(error, guard.Overdue):
            self.card.timeouts += 1
            pause = REST if self.card.timeouts >= STRIKES else guard.DEADLINE  # lets the queue behind it drain
            self.card.resting_until = time.monotonic() + pause
        if self.failures >= STRIKES:
            self.resting_until = time.monotonic() + REST
        self.record("fault", self.fault, data={"traceback": self.traceback})
        if self.failures == STRIKES or (name == "connected" and self.failures == 1):
            self.board.warn(self.agent, f"{self.card.name} is failing: {summary}")
        self.board.changed(self.agent)

    @property
    def resting(self) -> bool:
        until = self.resting_until or self.card.resting_until
        return bool(until) and time.monotonic() < max(self.resting_until, self.card.resting_until)

    def awaited(self) -> Collection[type[Event]]:
        """The events that it may answer just now."""
        plugin = self.plugin
        if plugin is None or not self.active:
            return ()
        if type(plugin).answers is Plugin.answers or self.resting:
            return self._answerable
        return self.call("answers", list, filter(plugin.answers, self._answerable)) or ()

    def drawing(self, view: str) -> Drawing | None:
        """Its `band` or `pane`, drawn again only after plugin code has run."""
        if self.plugin is None or not self.active or self.resting:
            return None
        keys = safe_keys(view, at_rest=self.agent.at_rest)
        if (view, keys) not in self._drawings:
            self._drawings[view, keys] = self.call(view, self._draw, view, keys)
        return self._drawings[view, keys]

    def stale(self) -> None:
        """Plugin code has run: save what it changed, and look at its views again soon."""
        self.take_stock()
        self.board.changed(self.agent)

    def take_stock(self) -> None:
        """As `stale`, for a caller that tells the board itself."""
        self._drawings.clear()
        state, shared = self.state, self.card.shared
        if state.lent and state.may_have_changed():
            self._save(state)
        if shared.lent and shared.may_have_changed():
            self._save(shared)

    def save(self) -> None:
        """Store every change, even one that `take_stock` misses."""
        for memory in (self.state, self.card.shared):
            if memory.lent:
                self._save(memory)

    def record(
        self, kind: str, reason: str = "", ms: float | None = None, tokens: int | None = None, data: Any = None
    ) -> None:
        services, agent = self.board.services, self.agent
        services.record(Entry(services.now(), agent.id, agent.name, self.card.name, kind, reason, ms, tokens, data))

    def spawn(self, work: Coroutine[Any, Any, object], name: str = "background work") -> Cancellable:
        async def background() -> None:
            await self.finish(name, self._redrawing(work), None)

        task = self.board.start(background())
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        task.add_done_callback(lambda _: work.close())  # it may have been cancelled before it began
        return task

    def after(self, seconds: float, callback: Callable[[], object]) -> Cancellable:
        def fire() -> None:
            timer.cancel()
            self._callback(callback)

        timer = _Timer(self._chores)
        timer.handle = self.board.services.call_later(seconds, fire)
        return timer

    def watch(self, path: Path, callback: Callable[[], object]) -> Cancellable:
        self.watches.append(watch := self.board.services.watch(path, lambda: self._callback(callback)))
        return watch

    def _save(self, memory: Memory) -> None:
        try:
            if not memory.commit():
                return
            if memory is not self.state:
                self.board.services.save_shared(self.card.name, memory.saved)
            elif (held := self.agent.arrows.get(self.card.name)) and held.state is memory:  # or its successor
                self.board.services.save_arrow(held)
        except TypeError as error:
            self.fail("saving", error)
        except Refused as error:
            memory.not_stored()
            self.board.warn(self.agent, f"Plugins run on, but their state is not being saved. {error}")

    def _callback(self, callback: Callable[[], object]) -> None:
        name = getattr(callback, "__name__", "callback")
        result = self.call(name, callback, seconds=guard.LOAD_DEADLINE)
        if inspect.iscoroutine(result):
            self.spawn(result, name)
        self.stale()

    async def _redrawing(self, work: Coroutine[Any, Any, object]) -> None:
        """Background work changes views between its awaits, and not only at its end."""
        loop = asyncio.get_running_loop()

        def step(resume: Callable[[Any], Any], value: Any) -> Any:
            loop.call_soon(self.stale)  # not from in here: the alarm must never cut a save short
            return resume(value)

        await guard.stepwise(work, step)

    def _step(self, resume: Callable[[Any], Any], value: Any) -> Any:
        token = acting.set(self)
        try:
            return guard.call(resume, value)
        finally:
            acting.reset(token)

    def _instantiate(self, kind: type[Plugin]) -> Any:
        settings, events = options.parse(self.card, self.options)
        plugin = kind.__new__(kind)
        plugin._arrow, plugin.agent, plugin.options = self, self.agent, settings  # so that __init__ can use them
        plugin.__init__()  # type: ignore[misc]
        self.plugin = plugin
        self.handlers = {e: getattr(plugin, e.handler) for e in events or EVENTS if hasattr(plugin, e.handler)}
        self._answerable = [event for event in self.handlers if can_answer(kind, event)]
        self.rewrites = Capability.REWRITE in (*plugin.needs, *plugin.wants)
        return plugin.connected()

    def _draw(self, name: str, keys: str) -> Drawing | None:
        view = getattr(self.plugin, name)()
        drawing = None if view is None else draw(view, f"{self.card.name}/{name}", keys=keys)
        return drawing if drawing and drawing.lines else None

    def _recover(self, name: str) -> None:
        """What has just worked must be what failed. For what may never come again, as a button, any handler will do."""
        proven = name == self._failed_in or (name in _HANDLERS and self._failed_in not in _RECURRING)
        if proven and (self.failures >= STRIKES or self.card.timeouts >= STRIKES):
            self.failures, self.resting_until, self.fault, self.traceback = 0, 0, "", ""
            self.card.timeouts, self.card.resting_until = 0, 0
            self.record("recovered")

    def _drop(self) -> None:
        for chore in [*self._chores, *self.watches]:
            chore.cancel()
        self.plugin, self.handlers, self.watches, self.active = None, {}, [], False
        self.system.clear()
        self._drawings.clear()


async def _awaited_effects(answer: Coroutine[Any, Any, object], event: Event) -> list[Effect]:
    return effects_of(await answer, event)


class _Timer:
    """A timer that leaves its arrow's chores when it fires or is cancelled."""

    handle: Cancellable

    def __init__(self, chores: set[Cancellable]) -> None:
        self._chores = chores
        chores.add(self)

    def cancel(self) -> None:
        self._chores.discard(self)
        self.handle.cancel()
