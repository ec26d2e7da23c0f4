"""Who may use which route. Each check gives a status and a reason to refuse, or None."""

import re
from hmac import compare_digest

from starlette.types import Scope

from plugloom.launch.client import STALE, build

Headers = dict[bytes, bytes]
Refusal = tuple[int, str]

_LOOPBACK = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, for the sake of SSH tunnels
_BUILD = build().encode()


def refuse_origin(scope: Scope, headers: Headers) -> Refusal | None:
    """A web page can reach the TCP port: under its own name by DNS rebinding, or from another origin."""
    if scope["server"] is None or scope["server"][1] is None:
        return None
    host = headers.get(b"host", b"")
    if not _LOOPBACK.fullmatch(host):
        return 403, "The Host header must be 127.0.0.1 or localhost."
    if headers.get(b"origin", b"http://" + host) != b"http://" + host:
        return 403, "Requests from another origin are refused."
    return None


def refuse_person(headers: Headers, token: str) -> Refusal | None:
    if not compare_digest(bearer(headers), token.encode()):
        return 401, "This needs your token. `plugloom open` opens the canvas with it."
    if headers.get(b"plugloom-build", _BUILD) != _BUILD:
        return STALE, "This host is from another release of plugloom."
    return None


def bearer(headers: Headers) -> bytes:
    """A browser's WebSocket cannot set headers, so it sends the token as a subprotocol."""
    if b"authorization" in headers:
        return headers[b"authorization"].rpartition(b" ")[2]
    return headers.get(b"sec-websocket-protocol", b"").partition(b"bearer.")[2].partition(b",")[0].strip()
