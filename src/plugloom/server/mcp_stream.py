"""Each agent's MCP stream, which its relay keeps open."""

import asyncio

from starlette.types import Receive, Scope, Send

from plugloom.adapters.common.relay import Lines
from plugloom.host.host import Host

from .access import Headers, bearer
from .events import MAX_BYTES, reply


async def agent_stream(host: Host, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
    """`POST /agent/mcp`: lines of JSON-RPC in both directions, for as long as the CLI runs."""
    running = host.launches.by_token.get(bearer(headers))
    if running is None or scope["type"] != "http":
        await reply(scope, send, 401, "No running agent has this token.")
        return
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/jsonl")]})
    endpoint = host.gateway.endpoint(running.agent)
    session, lines = endpoint.open(), Lines()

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
        endpoint.close(session)
    await send({"type": "http.response.body"})
