"""The front door. Agents' events skip FastAPI, which would halve the host's throughput."""

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

import plugloom
from plugloom.host.callers import OnlyThePerson
from plugloom.host.host import Host
from plugloom.host.request import NotInstalled
from plugloom.launch.client import NOT_INSTALLED
from plugloom.model.errors import NotFound, Refused

from . import access, agents, board, canvas, cards, defaults, journal, launches, mcp_stream, providers, servers, skills
from .deps import note_config_folder
from .events import agent_route, reply
from .rights import check_rights

_STATUSES = {NotInstalled: NOT_INSTALLED, NotFound: 404, OnlyThePerson: 403}


def make_app(host: Host) -> ASGIApp:
    api = FastAPI(
        title="plugloom",
        version=plugloom.__version__,
        description="Send the token from `plugloom open --print` as `Authorization: Bearer <token>`.",
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        dependencies=[Depends(check_rights), Depends(note_config_folder)],
        exception_handlers={Refused: _refused, RequestValidationError: _malformed},
    )
    api.state.host = host
    for module in (board, agents, canvas, cards, defaults, journal, launches, providers, servers, skills):
        api.include_router(module.router)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        path = scope["path"]
        if refusal := access.refuse_origin(scope, headers):
            await reply(scope, send, *refusal)
        elif path == "/agent/mcp":
            await mcp_stream.agent_stream(host, scope, headers, receive, send)
        elif path.startswith("/agent/"):
            await agent_route(host, scope, headers, receive, send)
        elif not path.startswith("/v1/"):
            await api(scope, receive, send)  # the page's own files, which hold no state
        elif refusal := access.refuse_person(headers, host.token):
            await reply(scope, send, *refusal)
        else:
            await host.catch_up()
            await api(scope, receive, send)

    return app


async def _refused(_: Request, error: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    assert isinstance(error, Refused)
    return JSONResponse({"detail": str(error)} | ({"field": error.field} if error.field else {}), status)


async def _malformed(_: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may hold a key."""
    assert isinstance(error, RequestValidationError)
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    place = error.errors()[0]["loc"]  # such as ("body", "name")
    return JSONResponse({"detail": "; ".join(faults), "field": place[1] if len(place) > 1 else None}, 422)
