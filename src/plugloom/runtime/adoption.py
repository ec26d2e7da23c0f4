"""Have an event loop hand the tasks and threads that a plugin starts by itself to that plugin's runner."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from .runner import running


def install(loop: asyncio.AbstractEventLoop) -> None:
    loop.set_task_factory(_make_task)
    loop.set_default_executor(_Threads())


def _make_task(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> asyncio.Task[Any]:
    runner = running.get()
    if runner is not None and runner.adopts:
        return runner.adopt(work, **options)
    return asyncio.Task(work, loop=loop, **options)


class _Threads(ThreadPoolExecutor):
    """These threads are the host's own."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> Future[Any]:
        runner = running.get()
        if runner is not None and runner.adopts:
            return runner.in_thread(partial(function, *args, **options))
        return super().submit(function, *args, **options)
