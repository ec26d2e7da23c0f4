"""The SDK's streams to a local or a remote server."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from plugloom.model.errors import Refused

from . import oauth
from .faults import wants_sign_in
from .process import GRACE_SECONDS, MAX_LINE, Process
from .spec import Server

MOST_STRAY_LINES = 20_000
"""Lines in a row that are not MCP, after which nothing more is read."""


class Streams(NamedTuple):
    reader: Any
    writer: Any


@asynccontextmanager
async def local(
    process: Process, on_stray: Callable[[bytes], None], on_break: Callable[[str], None]
) -> AsyncIterator[Streams]:
    incoming, reader = anyio.create_memory_object_stream[SessionMessage | Exception](16)
    writer, outgoing = anyio.create_memory_object_stream[SessionMessage](16)

    async def read() -> None:
        strays = 0
        try:
            async for line in process.lines():
                try:
                    message = json.loads(line.decode("utf-8-sig", "replace"))
                    await incoming.send(SessionMessage(jsonrpc_message_adapter.validate_python(message, by_name=False)))
                    strays = 0
                except (ValueError, RecursionError):
                    if line.strip():
                        on_stray(line)
                    strays += 1
                    if strays > MOST_STRAY_LINES:
                        raise Refused("It goes on printing what is not MCP.") from None
            await asyncio.wait([ending], timeout=GRACE_SECONDS)
            on_break("It closed its output.")
        except Refused as refusal:
            on_break(str(refusal))
        incoming.close()

    async def write() -> None:
        async for sent in outgoing:
            process.write(sent.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def end() -> None:
        on_break(await process.how_it_ended())

    tasks = [ending := asyncio.create_task(end()), asyncio.create_task(read()), asyncio.create_task(write())]
    with incoming, reader, writer, outgoing:
        try:
            yield Streams(reader, writer)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def remote(name: str, server: Server, on_break: Callable[[str], None]) -> AsyncIterator[Streams]:
    has_token = any(header.lower() == "authorization" for header in server.headers)

    async def check(response: httpx2.Response) -> None:
        if response.status_code == 401 and not server.oauth:
            on_break("It refuses the token (HTTP 401). Give it a new one." if has_token else wants_sign_in(name))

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
            yield Streams(*pair)
    else:
        async with client, streamable_http_client(server.url, http_client=client, max_sse_event_size=MAX_LINE) as pair:
            yield Streams(*pair)
