"""Each agent's MCP stream, which its relay keeps open."""

import asyncio

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from plugloom.adapters.common.relay import Lines
from plugloom.gateway.endpoint import Endpoint

from .events import MAX_BYTES, sender_of


async def agent_stream(request: Request) -> Response:
    """`POST /agent/mcp`: lines of JSON-RPC in both directions, for as long as the CLI runs."""
    return _TwoWayResponse(request.app.state.host.gateway.endpoint(sender_of(request).agent))


class _TwoWayResponse(Response):
    """Starlette's streaming response would swallow the rest of the request."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/jsonl")]})
        session, lines = self._endpoint.open(), Lines()

        async def write() -> None:
            while True:
                await send({"type": "http.response.body", "body": await session.outbox.get(), "more_body": True})

        writing = asyncio.create_task(write())
        try:
            while (message := await receive()).get("more_body") and lines.waiting <= MAX_BYTES:
                for line in lines.feed(message["body"]):
                    session.receive(line)
        finally:
            writing.cancel()
            self._endpoint.close(session)
        await send({"type": "http.response.body"})
