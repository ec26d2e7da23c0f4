"""A caller that hangs up calls off its work. That is how Cancel on the page works."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from fastapi import Request
from starlette.types import Receive

from plugloom.model.errors import Refused

T = TypeVar("T")


async def unless_hung_up(work: Awaitable[T], receive: Receive) -> T | None:
    """Cancel a request that is held open when its sender goes away. Its body must have been read."""
    working, hung_up = asyncio.ensure_future(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([working, hung_up], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        hung_up.cancel()


async def while_connected(work: Awaitable[T], request: Request) -> T:
    """For work that can stop at any `await`, and whose result is never None."""
    result = await unless_hung_up(work, request.receive)
    if result is None:
        raise Refused("It was cancelled.")
    return result
