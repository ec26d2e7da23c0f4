"""How a route gets at the host."""

from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from plugloom.host.host import Host


async def _host(connection: HTTPConnection) -> Host:
    host: Host = connection.app.state.host
    return host


HostDep = Annotated[Host, Depends(_host)]
"""Use it in `async def` routes only: the board belongs to the event loop's thread."""
