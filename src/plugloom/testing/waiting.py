"""Waiting on a condition, never on the clock."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(condition: Callable[[], T | None], timeout: float = 60, explain: Callable[[], object] | None = None) -> T:
    """Poll until `condition` returns something true, and return that. `explain` adds to the timeout's message."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r} after {timeout} s" + (f": {explain()}" if explain else ""))
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value
