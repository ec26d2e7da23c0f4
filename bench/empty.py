"""The yardstick: an ASGI endpoint that reads the body and answers, on the host's own server. It takes a socket path."""

import asyncio
import socket
import sys

import uvloop

from plugloom.server.serving import server_for


async def app(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})
    await send({"type": "http.response.body", "body": b"{}"})


async def serve(path):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    await server_for(app).startup([listener])
    print("ready", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1]))
