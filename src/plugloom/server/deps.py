"""How a route gets at the host, and learns who is asking."""

import os
from contextlib import suppress
from pathlib import Path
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


async def note_config_folder(connection: HTTPConnection) -> None:
    """A command says where its config folder is, since the host may have been started with another."""
    host: Host = connection.app.state.host
    if "plugloom-config" not in connection.headers or not connection.scope["path"].startswith("/v1/"):
        return
    with suppress(ValueError):
        folder = Path(os.fsdecode(bytes.fromhex(connection.headers["plugloom-config"])))
        if folder not in host.config.folders and await actor_of(connection) != "agent":
            host.config.add(folder)


HostDep = Annotated[Host, Depends(_host)]
"""Use it in `async def` routes only: the board belongs to the event loop's thread."""
ActorDep = Annotated[Actor, Depends(actor_of)]
