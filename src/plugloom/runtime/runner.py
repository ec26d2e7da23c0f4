"""The only way into a plugin's code. It keeps the deadlines, counts the faults, and owns all that the plugin starts."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any, Protocol, TypeVar

from plugloom.model.effects import Effect, effects_of
from plugloom.model.errors import Refused
from plugloom.model.events import EVENTS, Event

from . import guard
from .services import Cancellable, Services, Watch
from .strikes import Strikes

T = TypeVar("T")
Work = Coroutine[Any, Any, T]

MAX_THREADS = 16

_HANDLERS = {event.handler for event in EVENTS}
_RECURRING = {*_HANDLERS, "connected", "problem", "note", "answers", "band", "pane", "card", "offers"}

running: ContextVar["Runner | None"] = ContextVar("running", default=None)
"""The runner of the code at work. Tasks and threads inherit it, and that is how the host tells whose they are."""


class Supervisor(Protocol):
    def failed(self, error: BaseException) -> None:
        """There is a new strike."""

    def recovered(self) -> None: ...

    def ran(self) -> None:
        """Code has run that may have changed what the plugin shows and remembers."""


class CardLimits:
    """What a card's arrows share, or twenty arrows to a hung plugin would stall the host sixty times."""

    def __init__(self) -> None:
        self.timeouts = Strikes()
        self.threads = ThreadPoolExecutor(MAX_THREADS, "plugin")


class Runner:
    def __init__(
        self, services: Services, supervisor: Supervisor, strikes: Strikes, limits: CardLimits, *, adopts: bool
    ) -> None:
        self.adopts = adopts
        """Tasks and threads that the code starts by itself are this runner's too."""
        self.in_timer = False
        """The code at work was called by a timer."""
        self._services, self._supervisor = services, supervisor
        self._strikes, self._timeouts, self._threads = strikes, limits.timeouts, limits.threads
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.current_thread()
        self._tasks: set[asyncio.Future[Any]] = set()
        self._timers: set[Cancellable] = set()
        self._watches: list[Watch] = []

    def call(self, name: str, function: Callable[..., Any], *args: Any, seconds: float = guard.DEADLINE) -> Any:
        """Run plugin code. A fault goes on record, and gives None."""
        try:
            result = self._enter(function, *args, seconds=seconds)
        except BaseException as error:
            return self.fail(name, error)
        if not inspect.iscoroutine(result):
            self._recover(name)
        return result

    async def run(self, name: str, function: Callable[..., Any], *args: Any, seconds: float = guard.DEADLINE) -> Any:
        """As `call`, for a `def` or an `async def` that may change what the plugin shows and remembers."""
        result = self.call(name, function, *args, seconds=seconds)
        if inspect.iscoroutine(result):
            return await self._finish(name, result, max(seconds, guard.AWAIT_DEADLINE))
        self.ran()
        return result

    def check_watches(self) -> None:
        """Take in the files that were saved a moment ago."""
        for watch in list(self._watches):
            watch.check()

    def ran(self) -> None:
        """Save what the plugin has changed, and have its views looked at again."""
        outside(self._supervisor.ran)

    def answer(
        self, handler: Callable[[Any], Any], event: Event, deadline: float | None
    ) -> asyncio.Future[list[Effect] | None]:
        """Give an event to its handler. The future is done at once, unless the handler awaits or has a deadline."""
        answer: Any
        if deadline and not inspect.iscoroutinefunction(handler):
            answer = asyncio.to_thread(_answer, handler, event)
        else:
            answer = self.call(event.handler, _answer, handler, event)
        if inspect.iscoroutine(answer):
            work = _awaited_answer(answer, event)
            return self._start(event.handler, work, deadline or guard.AWAIT_DEADLINE)
        self.ran()
        done: asyncio.Future[list[Effect] | None] = self._loop.create_future()
        done.set_result(answer)
        return done

    def spawn(self, work: Work[object], name: str = "background work") -> Cancellable:
        task = self._start(name, work, None)
        task.add_done_callback(lambda _: task.cancelled() or task.result())  # a harness lets faults through
        return task

    def after(self, seconds: float, callback: Callable[[], object]) -> Cancellable:
        def fire() -> None:
            timer.cancel()
            self.in_timer = True
            try:
                self._call_back(callback)
            finally:
                self.in_timer = False

        timer = _Timer(self._services.call_later(seconds, fire), self._timers)
        return timer

    def watch(self, path: Path, callback: Callable[[], object]) -> Cancellable:
        watch = self._services.watch(path, lambda: self._call_back(callback))
        self._watches.append(watch)
        return watch

    def adopt(self, work: Work[T], **options: Any) -> asyncio.Task[T]:
        """A task that the plugin makes by itself. What it raises is its own affair, unless that would end the host."""

        async def adopted() -> T:
            try:
                result: T = await guard.stepwise(work, self._enter)
            except (SystemExit, KeyboardInterrupt, guard.Overdue) as error:
                self.fail("a task of its own", error)
                raise asyncio.CancelledError from None
            return result

        return self._own(asyncio.Task(adopted(), loop=self._loop, **options), work)

    def in_thread(self, function: Callable[[], T]) -> Future[T]:
        """Run it in one of the card's own threads, so that those which hang cost no other card."""

        def look() -> None:
            timer.cancel()
            if not (job.running() or job.done() or self._strikes.out):
                self.fail("a thread", Refused(f"All of its {MAX_THREADS} threads are taken, and more work is waiting"))

        job = self._threads.submit(function)
        timer = _Timer(self._loop.call_later(guard.AWAIT_DEADLINE, look), self._timers)
        return job

    def on_loop(self, function: Callable[..., T], *args: Any) -> T:
        """Call into the runtime for the plugin, which may be in one of its threads."""

        async def there() -> T:
            return function(*args)

        if threading.current_thread() is self._loop_thread:
            return function(*args)
        done: Future[T] = outside(asyncio.run_coroutine_threadsafe, there(), self._loop)
        return done.result()

    def fail(self, name: str, error: BaseException) -> None:
        if isinstance(error, Refused):
            self._strikes.add(name, str(error))
        else:
            self._strikes.add(name, *guard.describe(error))
        if isinstance(error, guard.Overdue):
            self._timeouts.add(name, str(error), pause=guard.DEADLINE)  # the pause lets the queue behind it drain
            if self._timeouts.out:
                self._cancel_tasks()  # each of them could stall the host again
        outside(self._supervisor.failed, error)

    def stop(self) -> None:
        self._cancel_tasks()
        for started in [*self._timers, *self._watches]:
            started.cancel()
        self._watches.clear()

    def _enter(self, function: Callable[..., T], *args: Any, seconds: float = guard.DEADLINE) -> T:
        token = running.set(self)
        try:
            return guard.run(function, *args, seconds=seconds)
        finally:
            running.reset(token)

    async def _finish(self, name: str, work: Work[T], seconds: float | None) -> T | None:
        def step(resume: Callable[[Any], Any], value: Any) -> Any:
            self._loop.call_soon(self.ran)  # not from in here: the alarm must never cut a save short
            return self._enter(resume, value)

        try:
            async with asyncio.timeout(seconds) as limit:
                result = await guard.stepwise(work, step)
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            self.fail(name, guard.Overdue(f"It gave no answer in {seconds:g} s") if limit.expired() else error)
            return None
        self._recover(name)
        self.ran()  # state is saved before the answer leaves
        return result

    def _start(self, name: str, work: Work[T], seconds: float | None) -> asyncio.Task[T | None]:
        return self._own(outside(self._loop.create_task, self._finish(name, work, seconds)), work)

    def _own(self, task: asyncio.Task[T], work: Work[Any]) -> asyncio.Task[T]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # it may have been cancelled before it began
        return task

    def _cancel_tasks(self) -> None:
        for task in list(self._tasks):
            task.cancel()

    def _call_back(self, callback: Callable[[], object]) -> None:
        name = getattr(callback, "__name__", "callback")
        result = self.call(name, callback, seconds=guard.LOAD_DEADLINE)
        if inspect.iscoroutine(result):
            self.spawn(result, name)
        self.ran()

    def _recover(self, name: str) -> None:
        """What has just worked must be what failed. For what may never come again, as a button, any handler will do."""
        failed = self._strikes.place
        proven = name == failed or (name in _HANDLERS and failed not in _RECURRING)
        if proven and self._strikes.count and (self._strikes.out or self._timeouts.out):
            self._strikes.clear()
            self._timeouts.clear()
            self._supervisor.recovered()


def outside(function: Callable[..., T], *args: Any) -> T:
    """Run the host's own code, so that what it starts belongs to no plugin."""
    context = copy_context()
    context.run(running.set, None)
    return context.run(function, *args)


def _answer(handler: Callable[[Any], Any], event: Event) -> Any:
    """A list of effects, or a coroutine that gives the answer. A generator does its work only here."""
    answer = handler(event)
    return answer if inspect.iscoroutine(answer) else effects_of(answer, event)


async def _awaited_answer(answer: Any, event: Event) -> list[Effect]:
    while inspect.iscoroutine(answer):
        answer = await answer
    return effects_of(answer, event)


class _Timer:
    """A timer that leaves its set when it fires or is cancelled."""

    def __init__(self, handle: Cancellable, among: set[Cancellable]) -> None:
        self._handle, self._among = handle, among
        among.add(self)

    def cancel(self) -> None:
        self._among.discard(self)
        self._handle.cancel()
