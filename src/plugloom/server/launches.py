"""The launcher's routes. They are no part of the stable API."""

import asyncio
import logging
from contextlib import suppress

from fastapi import APIRouter, Request
from pydantic import BaseModel

from plugloom.host.launches import Orders
from plugloom.host.request import LaunchRequest
from plugloom.host.restarts import Relaunch
from plugloom.launch.processes import Process

from .cancelling import unless_hung_up
from .deps import ActorDep, HostDep
from .rights import open_to_agents
from .shapes import Json

router = APIRouter(prefix="/v1/launches", include_in_schema=False)


class Watching(BaseModel):
    cli: Process
    env: dict[str, str]


@router.post("")
@open_to_agents
async def create(host: HostDep, by: ActorDep, request: LaunchRequest) -> Orders:
    if request.env.get("PLUGLOOM_DEBUG", "") not in ("", "0"):  # the host may be older than the launch that sets it
        logging.getLogger("plugloom").setLevel(logging.DEBUG)
    return await host.launches.create(request, by)


@router.post("/{agent}/watch")
async def watch(host: HostDep, agent: str, watching: Watching, request: Request) -> Json | None:
    """Stays open until the launcher is to restart its CLI, so that each side sees the other go."""
    running = host.launches.find(agent)
    running.cli, running.agent.env, running.launch.env = watching.cli, watching.env, watching.env
    with suppress(OSError):
        running.save()
    host.launches.follow(running)
    running.orders = orders = asyncio.get_running_loop().create_future()
    try:
        return await unless_hung_up(orders, request.receive)
    finally:
        if running.orders is orders:
            running.orders = None
            host.launches.poll(running)


@router.post("/{agent}/ready")
async def ready(host: HostDep, agent: str, plan: Relaunch) -> str:
    return await host.restarts.check(host.launches.find(agent), plan)


@router.post("/{agent}/end")
async def end_cli(host: HostDep, agent: str) -> None:
    """Returns once all of the CLI's processes are gone. The agent stays, for its restart."""
    if cli := host.launches.find(agent).cli:
        await asyncio.to_thread(cli.end)


@router.post("/{agent}/again")
async def relaunch(host: HostDep, agent: str, plan: Relaunch) -> Orders:
    return await host.restarts.relaunch(host.launches.find(agent), plan)


@router.post("/{agent}/exit")
async def exited(host: HostDep, agent: str) -> None:
    running = host.launches.find(agent)
    running.launcher = running.cli = None
    if running.link.outlives_launcher():
        running.save()
    else:
        await host.launches.ended(running)
