"""The SDK's streams to a local or a remote server."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from plugloom.core.errors import Refused

from . import oauth
from .process import GRACE_SECONDS, MAX_LINE, Process
from .spec import Server

MOST_RUBBISH = 100
"""Lines, after which nothing more is read."""

Streams = tuple[Any, Any]


@asynccontextmanager
async def local(
    process: Process, on_rubbish: Callable[[bytes], None], on_break: Callable[[str], None]
) -> AsyncIterator[Streams]:
    incoming, reader = anyio.create_memory_object_stream[SessionMessage | Exception](16)
    writer, outgoing = anyio.create_memory_object_stream[SessionMessage](16)

    async def read() -> None:
        rubbish = 0
        try:
            async for line in process.lines():
                try:
                    message = jsonrpc_message_adapter.validate_json(line.decode(errors="replace"), by_name=False)
                except ValueError:
                    if line.strip():
                        on_rubbish(line)
                    if (rubbish := rubbish + 1) > MOST_RUBBISH:
                        raise Refused("It goes on printing what is not MCP.") from None
                else:
                    rubbish = 0
                    await incoming.send(SessionMessage(message))
            await asyncio.wait([ending], timeout=GRACE_SECONDS)
            on_break("It closed its output.")
        except Refused as refusal:
            on_break(str(refusal))
        incoming.close()

    async def write() -> None:
        async for sent in outgoing:
            process.write(sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode())

    async def end() -> None:
        on_break(await process.fate())

    tasks = [ending := asyncio.create_task(end()), asyncio.create_task(read()), asyncio.create_task(write())]
    with incoming, reader, writer, outgoing:
        try:
            yield reader, writer
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await process.stop()


@asynccontextmanager
async def remote(name: str, server: Server, on_break: Callable[[str], None]) -> AsyncIterator[Streams]:
    has_token = any(header.lower() == "authorization" for header in server.headers)

    async def check(response: httpx2.Response) -> None:
        if response.status_code == 401 and not server.oauth:
            on_break("It refuses the token (HTTP 401). Add it again with --replace." if has_token else oauth.plea(name))

    def make_client() -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=server.headers,
            auth=oauth.account(name, server) if server.oauth else None,
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [check]},
            trust_env=urlsplit(server.url).hostname not in ("localhost", "127.0.0.1", "::1"),  # no proxy reaches these
        )

    client = await asyncio.to_thread(make_client)  # it reads the certificates, and perhaps the keyring
    if server.sse or urlsplit(server.url).path.rstrip("/").endswith("/sse"):
        async with sse_client(server.url, httpx_client_factory=lambda **_: client, max_sse_event_size=MAX_LINE) as pair:  # type: ignore[arg-type]
            yield pair
    else:
        async with client, streamable_http_client(server.url, http_client=client, max_sse_event_size=MAX_LINE) as pair:
            yield pair
