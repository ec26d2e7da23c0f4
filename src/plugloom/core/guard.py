"""Run plugin code on the host's own thread, under a deadline.

A thread or a process for each plugin costs two thirds of the host's throughput. An alarm costs microseconds, and
interrupts all that Python can interrupt. For the rest, the host sets `on_entry` to a watchdog that ends the process.
"""

import os
import signal
import time
import traceback
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

T = TypeVar("T")

DEADLINE = float(os.environ.get("PLUGLOOM_DEADLINE") or 0.5)
"""Seconds for which plugin code may keep the thread. The other limits are multiples of it."""
AWAIT_DEADLINE = DEADLINE * 4
"""For an `async def` handler, waiting included."""
LOAD_DEADLINE = DEADLINE * 6
"""For imports and for `connected`."""
CLI_PATIENCE = DEADLINE * 8
"""How long a CLI waits for the host."""
HARD_DEADLINE = DEADLINE * 10
"""After this the watchdog ends the host."""

on_entry: Callable[[], None] | None = None
_entered: tuple[float, float, float] | None = None
"""While plugin code runs: the clock and the processor time at its start, and its deadline."""
_last_seen: object = None


class Overdue(BaseException):
    """Raised inside a plugin that is out of time. It is no Exception, so that `except Exception` lets it pass."""


def enforce(watchdog: Callable[[], None]) -> None:
    """Switch deadlines on. Only a process that owns its main thread and SIGALRM can."""
    global on_entry
    on_entry = watchdog
    signal.signal(signal.SIGALRM, _interrupt)


def inside() -> bool:
    return _entered is not None


def call(function: Callable[..., T], *args: Any, seconds: float = DEADLINE) -> T:
    global _entered
    if on_entry is None or _entered is not None:
        return function(*args)
    on_entry()
    try:
        _entered = (time.monotonic(), time.thread_time(), seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds, 0.05)  # again and again, in case the plugin swallows it
        return function(*args)
    finally:
        _entered = None
        signal.setitimer(signal.ITIMER_REAL, 0)


@types.coroutine
def stepwise(coroutine: Coroutine[Any, Any, T], step: Callable[..., Any]) -> Generator[Any, Any, T]:
    """Await a coroutine, with each stretch between two of its awaits run through `step`."""
    resume: Callable[[Any], Any] = coroutine.send
    value = None
    while True:
        try:
            awaited = step(resume, value)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        try:
            resume, value = coroutine.send, (yield awaited)
        except BaseException as thrown:
            resume, value = coroutine.throw, thrown


def describe(error: BaseException) -> tuple[str, str]:
    """A fault as one line that names its place, and as a traceback without our own frames."""
    ours = os.path.dirname(__file__)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    what = str(error) if isinstance(error, Overdue) else traceback.format_exception_only(error)[-1].strip()
    place = f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    if isinstance(error, SyntaxError):
        place = f" ({os.path.basename(error.filename or '')}, line {error.lineno})"
    return what[:300] + place, "".join(traceback.format_list(frames[-20:])) + what[:2000]


def _interrupt(_: int, frame: types.FrameType | None) -> None:
    """The time is up, but a plugin that is only kept from the processor by a busy machine gets longer."""
    global _last_seen
    if _entered is None or frame is None:
        return
    began, cpu_before, seconds = _entered
    spent, place = time.monotonic() - began, (began, frame.f_code, frame.f_lasti)
    stuck, _last_seen = place == _last_seen or time.thread_time() - cpu_before > seconds, place
    importing = any("importlib" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))
    if (stuck and not importing) or spent > LOAD_DEADLINE:  # half an import would break the module for every plugin
        raise Overdue(f"It was interrupted after {spent:.1f} s")
