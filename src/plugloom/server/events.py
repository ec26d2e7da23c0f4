"""`POST /agent/<route>`: what a CLI sends, handed to its agent's link. Every tool call passes here."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar

import orjson
from starlette.types import Message, Receive, Scope, Send

from plugloom.host.host import Host
from plugloom.host.running import RATE
from plugloom.model.errors import NotFound, Refused

from .access import Headers, bearer

T = TypeVar("T")

MAX_BYTES = 32 << 20
LARGE = 1 << 20

_log = logging.getLogger("plugloom")


class _OverLimit(Refused):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


async def agent_route(host: Host, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
    running = host.launches.by_token.get(bearer(headers))
    if running is None:
        return await reply(scope, send, 401, "No running agent has this token.")
    if scope.get("method") != "POST":
        return await reply(scope, send, 405, "Agent routes take POST.")
    route = scope["path"].removeprefix("/agent/")
    try:
        if not running.rate_limit.take():
            raise _OverLimit(429, f"The agent is over the limit of {RATE:,} requests a second.")
        first = await receive()
        body = await _whole(first, headers, receive) if first.get("more_body") else first.get("body", b"")
        payload = _parsed(body)
        if len(body) > LARGE:
            await asyncio.sleep(0.001)  # for the agents that the parse has held up
        work = running.link.receive(route, payload)
        answer = await (unless_hung_up(work, receive) if route in running.link.held_routes else work)
        content = b"" if answer is None else answer if isinstance(answer, bytes) else _encoded(answer)
    except Refused as refusal:
        if not isinstance(refusal, NotFound):
            host.board.warn(running.agent, f"An event went by without plugins. {refusal}")
        status = 404 if isinstance(refusal, NotFound) else refusal.status if isinstance(refusal, _OverLimit) else 400
        return await reply(scope, send, status, str(refusal))
    except Exception as error:
        _log.exception("%s: /agent/%s failed", running.agent.name, route)
        return await reply(scope, send, 400, f"The event could not be read ({type(error).__name__}).")
    return await _send(send, 200, content)


async def unless_hung_up(work: Awaitable[T], receive: Receive) -> T | None:
    """Cancel a request that is held open when its sender goes away. Its body must have been read."""
    tasks = [asyncio.ensure_future(work), asyncio.ensure_future(receive())]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return tasks[0].result() if tasks[0].done() else None  # type: ignore[return-value]
    finally:
        for task in tasks:
            task.cancel()


async def reply(scope: Scope, send: Send, status: int, reason: str) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await _send(send, status, _encoded({"detail": reason}))


async def _send(send: Send, status: int, content: bytes) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": content})


async def _whole(message: Message, headers: Headers, receive: Receive) -> bytearray:
    """A body that comes in several messages, from its first."""
    body, announced = bytearray(message["body"]), int(headers.get(b"content-length", 0))
    while max(announced, len(body)) <= MAX_BYTES:
        if not message.get("more_body"):
            return body
        message = await receive()
        body += message.get("body", b"")
    raise _OverLimit(413, f"It is over the limit of {MAX_BYTES >> 20} MB.")


def _parsed(body: bytes | bytearray) -> Any:
    try:
        return orjson.loads(body or b"{}")
    except orjson.JSONDecodeError:
        pass
    try:  # a tool's output, cut in the middle of a character, is no reason to lose the event
        return orjson.loads(_encoded(json.loads(body.decode(errors="replace"))))
    except RecursionError:
        raise Refused("It is nested over the limit of 1,000 levels.") from None
    except ValueError as error:
        raise Refused(f"It is not JSON: {error}.") from None


def _encoded(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")
