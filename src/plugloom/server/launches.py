"""The launcher's routes. They are no part of the stable API."""

import asyncio
import logging
from contextlib import suppress

from fastapi import APIRouter, Request
from pydantic import BaseModel

from plugloom.adapters.base import ModelRoute
from plugloom.host import restarts
from plugloom.host.request import Request as Wish
from plugloom.host.seat import Process

from .deps import ActorDep, HostDep
from .events import unless_hung_up
from .rights import open_to_agents
from .shapes import Json

router = APIRouter(prefix="/v1/launches", include_in_schema=False)


class Watching(BaseModel):
    cli: Process
    env: dict[str, str]


class Again(BaseModel):
    route: ModelRoute | None = None
    model: str | None = None
    env: dict[str, str] = {}
    error: str | None = None


@router.post("", response_model=None)
@open_to_agents
async def create(host: HostDep, by: ActorDep, request: Wish) -> Json:
    if request.env.get("PLUGLOOM_DEBUG", "") not in ("", "0"):  # the host may be older than the person's wish
        logging.getLogger("plugloom").setLevel(logging.DEBUG)
    return await host.launches.create(request, by)


@router.post("/{agent}/watch")
async def watch(host: HostDep, agent: str, watching: Watching, request: Request) -> Json | None:
    """Stays open until the launcher is to restart its CLI, so that each side sees the other go."""
    seat = host.launches.seat(agent)
    seat.cli, seat.agent.env, seat.launch.env = watching.cli, watching.env, watching.env
    with suppress(OSError):
        seat.save()
    seat.orders = orders = asyncio.get_running_loop().create_future()
    try:
        return await unless_hung_up(orders, request.receive)
    finally:
        if seat.orders is orders:
            seat.orders = None
            host.launches.mind(seat)


@router.post("/{agent}/ready")
async def ready(host: HostDep, agent: str, again: Again) -> str:
    restarts.approve(seat := host.launches.seat(agent), again.route, again.error)
    return restarts.way_back(seat)


@router.post("/{agent}/again")
async def relaunch(host: HostDep, agent: str, again: Again) -> Json:
    return await restarts.relaunch(
        host.launches, host.board, host.launches.seat(agent), again.route, again.model, again.env
    )


@router.post("/{agent}/exit")
async def exited(host: HostDep, agent: str) -> None:
    seat = host.launches.seat(agent)
    seat.launcher = seat.cli = None
    if seat.link.outlives_launcher():
        seat.save()
    else:
        await host.launches.end(seat)
