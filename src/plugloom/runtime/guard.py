"""Run plugin code on the host's own thread, under a deadline.

A process for each plugin would cost six times the memory. An alarm ticks while plugins are at work, and interrupts
all that Python can. For the rest there is the host's watchdog.
"""

import os
import time
import traceback
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

T = TypeVar("T")

DEADLINE = float(os.environ.get("PLUGLOOM_DEADLINE") or 0.5)
"""Seconds for which plugin code may keep the thread. The other limits are multiples of it."""
AWAIT_DEADLINE = DEADLINE * 4
"""For an `async def` handler, waiting included, unless its plugin declares a `deadline`."""
MAX_DEADLINE = 600
LOAD_DEADLINE = DEADLINE * 6
"""For imports and for `connected`."""
CLI_PATIENCE = DEADLINE * 8
"""How long a CLI waits for the host, unless a plugin declares a `deadline`."""
HARD_DEADLINE = DEADLINE * 10
"""After this the watchdog ends the host."""

TICK = 0.05
"""How often the host calls `interrupt` while plugins are at work."""

wake: Callable[[], None] | None = None
"""Set by the host while its alarm is off, and called before plugin code runs. Without a host there are no deadlines."""
_entered: tuple[float, float] | None = None
"""While plugin code runs: when it began, and its deadline."""
_first_tick: tuple[object, float] = (None, 0)
_last_tick: object = None


class Overdue(BaseException):
    """Raised inside a plugin that is out of time. It is no Exception, so that `except Exception` lets it pass."""


def inside() -> bool:
    return _entered is not None


def run(function: Callable[..., T], *args: Any, seconds: float = DEADLINE) -> T:
    global _entered
    if _entered is not None:
        return function(*args)
    if wake:
        wake()
    try:
        _entered = (time.monotonic(), seconds)
        return function(*args)
    finally:
        _entered = None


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
    if isinstance(error, SyntaxError) and error.lineno:
        place = f" ({os.path.basename(error.filename or '')}, line {error.lineno})"
    return what[:300] + place, "".join(traceback.format_list(frames[-20:])) + what[:2000]


def interrupt(_: int, frame: types.FrameType | None) -> None:
    """The alarm's handler. A plugin that is out of time only because the machine is busy gets longer."""
    global _first_tick, _last_tick
    if _entered is None or frame is None:
        return
    if _first_tick[0] is not _entered:
        _first_tick = (_entered, time.thread_time())
    began, seconds = _entered
    spent, place = time.monotonic() - began, (began, frame.f_code, frame.f_lasti)
    blocked, _last_tick = place == _last_tick, place
    stuck = spent > seconds and (blocked or time.thread_time() - _first_tick[1] > seconds - TICK)
    importing = any("importlib" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))
    if (stuck and not importing) or spent > LOAD_DEADLINE:  # half an import would break the module for every plugin
        raise Overdue(f"It was interrupted after {spent:.1f} s")
