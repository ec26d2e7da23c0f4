"""How a route gets at the host, and learns who is asking."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from plugloom.host.host import Host
from plugloom.model.actor import Actor

from .peers import Peer


async def _host(connection: HTTPConnection) -> Host:
    host: Host = connection.app.state.host
    return host


async def actor_of(connection: HTTPConnection) -> Actor:
    """Whether it is an agent goes by the process that asks. The headers only tell the person's ways apart."""
    peer: Peer = connection.state.peer
    if await peer.inside_agent():
        return "agent"
    if connection.headers.get("plugloom-actor") == "top":
        return "top"
    if "origin" in connection.headers or "sec-fetch-site" in connection.headers:
        return "canvas"
    return "command line"


HostDep = Annotated[Host, Depends(_host)]
"""Use it in `async def` routes only: the board belongs to the event loop's thread."""
ActorDep = Annotated[Actor, Depends(actor_of)]
