"""Serve the page, which holds no state, and let `plugloom open` hand it the token."""

import secrets
import time
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

from plugloom.model.errors import NotFound, Refused
from plugloom.server.deps import HostDep

router = APIRouter()

STATIC = Path(__file__).parents[1] / "static"
TICKET_SECONDS = 120

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}
_tickets: dict[str, float] = {}


@router.get("/")
def page() -> Response:
    nonce = secrets.token_urlsafe(16)
    own = {"Content-Security-Policy": _POLICY.format(nonce=nonce), "Cache-Control": "no-store"}
    html = (STATIC / "index.html").read_text().replace("{nonce}", nonce)
    return Response(html, headers=_HEADERS | own, media_type="text/html")


@router.get("/assets/{name}")
def asset(name: str) -> Response:
    """Each name holds a hash of the content, so a browser may keep it for good."""
    for file in (STATIC / "assets").iterdir():
        if file.name == name:
            headers = _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}
            return Response(file.read_bytes(), headers=headers, media_type=_TYPES.get(file.suffix))
    raise NotFound("The page has no such file.")


@router.post("/v1/canvas/tickets")
async def issue_ticket() -> str:
    """Other users can read a browser's command line, so it gets a ticket that works once, and not the token."""
    for expired in [ticket for ticket, end in _tickets.items() if end < time.monotonic()]:
        del _tickets[expired]
    _tickets[ticket := secrets.token_urlsafe(32)] = time.monotonic() + TICKET_SECONDS
    return ticket


@router.post("/ticket")
async def redeem_ticket(host: HostDep, ticket: Annotated[str, Body(embed=True)]) -> str:
    if _tickets.pop(ticket, 0) < time.monotonic():
        raise Refused("This address has been used. Run `plugloom open` again.")
    return host.token
