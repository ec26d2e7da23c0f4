"""Who may reach the host at all. What an agent may then ask for is in `rights`."""

import re
from hmac import compare_digest

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from plugloom.host.host import Host
from plugloom.launch.client import STALE, build

Refusal = tuple[int, str]

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, for the sake of SSH tunnels
_BUILD = build()


class AccessMiddleware:
    """The control API needs the person's token. Agents' routes check their own, and the page's files hold no state."""

    def __init__(self, app: ASGIApp, host: Host) -> None:
        self._app, self._host = app, host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = await self._choose(HTTPConnection(scope))
        await app(scope, receive, send)

    async def _choose(self, connection: HTTPConnection) -> ASGIApp:
        if refusal := _refuse_origin(connection):
            return _refusing(connection, *refusal)
        if connection.scope["path"].startswith("/v1/"):
            if refusal := _refuse_person(connection, self._host.token):
                return _refusing(connection, *refusal)
            await self._host.catch_up()
        return self._app


def bearer(connection: HTTPConnection) -> bytes:
    """A browser's WebSocket cannot set headers, so it sends the token as a subprotocol."""
    headers = connection.headers
    if "authorization" in headers:
        return headers["authorization"].rpartition(" ")[2].encode()
    offered = headers.get("sec-websocket-protocol", "").partition("bearer.")[2]
    return offered.partition(",")[0].strip().encode()


def _refuse_origin(connection: HTTPConnection) -> Refusal | None:
    """A web page can reach the TCP port: under its own name by DNS rebinding, or from another origin."""
    server = connection.scope["server"]
    if server is None or server[1] is None:  # the Unix socket
        return None
    host = connection.headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return 403, "The Host header must be 127.0.0.1 or localhost."
    if connection.headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from another origin are refused."
    return None


def _refuse_person(connection: HTTPConnection, token: str) -> Refusal | None:
    if not compare_digest(bearer(connection), token.encode()):
        return 401, "This needs your token. `plugloom open` opens the canvas with it."
    if connection.headers.get("plugloom-build", _BUILD) != _BUILD:
        return STALE, "This host is from another release of plugloom."
    return None


def _refusing(connection: HTTPConnection, status: int, reason: str) -> ASGIApp:
    if connection.scope["type"] == "websocket":
        return WebSocketClose(1008)
    return JSONResponse({"detail": reason}, status)
