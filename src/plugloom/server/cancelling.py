"""Cancel on the page hangs up, and that calls off the work."""

from collections.abc import Awaitable
from typing import TypeVar

from fastapi import Request

from plugloom.model.errors import Refused

from .events import unless_hung_up

T = TypeVar("T")


async def while_connected(work: Awaitable[T], request: Request) -> T:
    """For work that can stop at any `await`, and whose result is never None."""
    result = await unless_hung_up(work, request.receive)
    if result is None:
        raise Refused("It was cancelled.")
    return result
