"""`POST /agent/<route>`: what a CLI sends, handed to its agent's link. Every tool call passes here."""

import json
import logging
import re
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect

from plugloom.host.host import Host
from plugloom.host.running import RATE, RunningAgent
from plugloom.model.errors import NotFound, Refused

from .access import bearer
from .cancelling import unless_hung_up

MAX_BYTES = 32 << 20

# JavaScript cuts a long output in the middle of a character, and that is no reason to lose the event.
_HALF_A_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")

_log = logging.getLogger("plugloom")


class TooLarge(Refused):
    pass


class TooFrequent(Refused):
    pass


async def agent_route(request: Request) -> Response:
    host: Host = request.app.state.host
    running, route = sender_of(request), request.path_params["route"]
    try:
        if not running.rate_limit.take():
            raise TooFrequent(f"The agent is over the limit of {RATE:,} requests a second.")
        work = running.link.receive(route, _parse(await _read(request)))
        if route in running.link.held_routes:
            work = unless_hung_up(work, request.receive)
        return Response(_encode(await work), media_type="application/json")
    except ClientDisconnect:
        return Response()
    except NotFound:
        raise
    except Refused as refusal:
        host.board.warn(running.agent, f"An event went by without plugins. {refusal}")
        raise
    except Exception as error:
        _log.exception("%s: /agent/%s failed", running.agent.name, route)
        raise Refused(f"The event could not be read ({type(error).__name__}).") from None


def sender_of(request: Request) -> RunningAgent:
    host: Host = request.app.state.host
    if running := host.launches.by_token.get(bearer(request)):
        return running
    raise HTTPException(401, "No running agent has this token.")


async def _read(request: Request) -> bytearray:
    body, announced = bytearray(), int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        body += chunk
        if max(announced, len(body)) > MAX_BYTES:
            raise TooLarge(f"It is over the limit of {MAX_BYTES >> 20} MB.")
    return body


def _parse(body: bytearray) -> Any:
    text = body.decode(errors="replace") or "{}"
    if "\\ud" in text:
        text = _HALF_A_CHARACTER.sub(lambda found: found[1] or "\ufffd", text)
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "limit" in error.msg:
            raise Refused("It is nested over the limit of 1,000 levels.") from None
        raise Refused(f"It is not JSON: {error}.") from None


def _encode(answer: object) -> bytes:
    if answer is None:
        return b""
    if isinstance(answer, bytes):
        return answer
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
