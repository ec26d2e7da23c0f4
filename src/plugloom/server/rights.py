"""What an agent may ask of the control API: to read, and nothing else unless the route says so.

Its shell can read the person's token, so the process that asks counts, and not what it sends.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from starlette.requests import HTTPConnection

from plugloom.host.callers import OnlyThePerson
from plugloom.host.host import Host

from .deps import HostDep, actor_of

Route = TypeVar("Route", bound=Callable[..., Any])

_open_to_agents: dict[Callable[..., Any], bool] = {}


def open_to_agents(route: Route) -> Route:
    """For a POST or a WebSocket that only reads, or that looks at `ActorDep` itself."""
    _open_to_agents[route] = True
    return route


def closed_to_agents(route: Route) -> Route:
    """For a GET whose answer gives control."""
    _open_to_agents[route] = False
    return route


async def check_rights(connection: HTTPConnection, host: HostDep) -> None:
    """Every route depends on this."""
    scope = connection.scope
    if not scope["path"].startswith("/v1/"):
        return
    if _open_to_agents.get(scope["endpoint"], scope.get("method") == "GET") or _is_own_launcher(connection, host):
        return
    if await actor_of(connection) == "agent":
        raise OnlyThePerson


def _is_own_launcher(connection: HTTPConnection, host: Host) -> bool:
    if not connection.scope["path"].startswith("/v1/launches/") or "agent" not in connection.path_params:
        return False
    launcher = host.launches.find(connection.path_params["agent"]).launcher
    return launcher is not None and launcher.pid == connection.state.peer.pid
