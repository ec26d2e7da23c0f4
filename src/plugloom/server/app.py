"""The front door: agents' routes, the control API and the canvas."""

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

import plugloom
from plugloom.host.callers import OnlyThePerson
from plugloom.host.host import Host
from plugloom.host.request import NotInstalled
from plugloom.launch.client import NOT_INSTALLED
from plugloom.model.errors import NotFound, Refused

from . import (
    agents,
    board,
    canvas,
    cards,
    defaults,
    inbox,
    journal,
    launches,
    mcp_stream,
    panes,
    providers,
    recap,
    servers,
    skills,
)
from .access import AccessMiddleware
from .deps import note_config_folder
from .events import TooFrequent, TooLarge, agent_route
from .rights import check_rights

_STATUSES = {NotInstalled: NOT_INSTALLED, NotFound: 404, OnlyThePerson: 403, TooLarge: 413, TooFrequent: 429}


def make_app(host: Host) -> FastAPI:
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
    api.add_middleware(AccessMiddleware, host=host)
    api.add_route("/agent/mcp", mcp_stream.agent_stream, ["POST"], include_in_schema=False)
    api.add_route("/agent/{route:path}", agent_route, ["POST"], include_in_schema=False)
    for module in (
        board,
        agents,
        canvas,
        cards,
        defaults,
        inbox,
        journal,
        launches,
        panes,
        providers,
        recap,
        servers,
        skills,
    ):
        api.include_router(module.router)
    return api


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
