"""The front door: agents' routes, the control API and the canvas."""

from fastapi import Depends, FastAPI

import plugloom
from plugloom.host.host import Host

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
    refusals,
    servers,
    skills,
)
from .access import AccessMiddleware
from .deps import note_config_folder
from .events import agent_route
from .rights import check_rights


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
        exception_handlers=refusals.HANDLERS,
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
