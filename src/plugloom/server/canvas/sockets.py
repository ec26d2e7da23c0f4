"""What the live stream and the terminals share: a WebSocket on which the page asks for each message.

Nothing is sent unasked. So a tab that has stalled holds no queue in the host, and costs it no work.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect


async def serve_on_demand(
    socket: WebSocket,
    produce: Callable[[], Awaitable[str | bytes]],
    consume: Callable[[str | bytes], Awaitable[None]] | None = None,
) -> bool:
    """Send what `produce` gives, once and then after each "next". True when it gives nothing, false if the tab left."""
    asked = asyncio.Event()

    async def send() -> bool:
        while message := await produce():
            asked.clear()
            await socket.send({"type": "websocket.send", "text" if isinstance(message, str) else "bytes": message})
            await asked.wait()
        return True

    async def receive() -> bool:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if message.get("text") == "next":
                asked.set()
            elif consume:
                await consume(message.get("text") or message.get("bytes") or b"")
        return False

    tasks = [asyncio.create_task(send()), asyncio.create_task(receive())]
    try:
        with suppress(WebSocketDisconnect):
            return await next(asyncio.as_completed(tasks))
        return False
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def accept(socket: WebSocket) -> None:
    """The other subprotocol holds the token, and is not repeated."""
    await socket.accept("plugloom" if "plugloom" in socket.scope["subprotocols"] else None)
