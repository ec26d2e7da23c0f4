"""Restart a CLI on its conversation. The launcher does it, as it has the terminal and the provider's key.

The person asks; the launcher's open request returns with the order; it checks the route with `approve`, ends the CLI,
and gets the new command line from `relaunch`.
"""

import asyncio
import shlex
from dataclasses import replace
from typing import Any

from plugloom.adapters.base import ModelRoute
from plugloom.adapters.common.notes import Notes
from plugloom.model.capabilities import Capability
from plugloom.model.errors import Refused
from plugloom.runtime.board import Board

from .launches import Launches
from .seat import Seat

Json = dict[str, Any]


async def restart(seat: Seat, *, now: bool, provider: str | None, model: str | None) -> None:
    """Return once the CLI has been started again."""
    agent = seat.agent
    if _resume_args(seat) is None:
        raise Refused(f"{seat.adapter.title} cannot resume a conversation, so a restart would lose it.")
    if seat.launch.notes.adopted and agent.can(Capability.EVENTS) and not agent.session:
        raise Refused(f"Which conversation {agent.name} has was lost with the board. Restart it by hand.")
    if not (seat.launcher and seat.launcher.alive):
        raise Refused(f"{agent.name} has left its launcher, and runs in {seat.adapter.title}'s background.")
    if not seat.launch.terminal:
        raise Refused(f"{agent.name} does not run in a terminal, so there is nothing to restart it in.")
    if seat.restarted is not None:
        raise Refused(f"{agent.name} is being restarted already.")
    seat.adapter.check_model(model, routed=bool(provider or seat.launch.route))
    seat.restarted = done = asyncio.get_running_loop().create_future()
    try:
        while not done.done() and not (seat.orders and not seat.orders.done() and (now or agent.at_rest)):
            await asyncio.sleep(0.1)
        if seat.orders and not done.done():
            route = seat.launch.route
            same = provider is None or (route is not None and route.provider == provider)
            kept_model = (route.model if route else seat.launch.model) if same else None
            seat.orders.set_result({"provider": provider or (route and route.provider), "model": model or kept_model})
        await done
    finally:
        seat.restarted = None


def approve(seat: Seat, route: ModelRoute | None, error: str | None) -> None:
    """The last word before the CLI is ended. `error` is why the launcher cannot go on."""
    if refusal := error or seat.adapter.refuse_restart(seat.launch, route):
        if seat.restarted and not seat.restarted.done():
            seat.restarted.set_exception(Refused(refusal))
        raise Refused(refusal)


async def relaunch(
    launches: Launches, board: Board, seat: Seat, route: ModelRoute | None, model: str | None, env: dict[str, str]
) -> Json:
    agent, args = seat.agent, _resume_args(seat) or []
    await board.lose_subagents(agent)
    for arrow in [arrow for arrow in agent.arrows.values() if arrow.leaving]:
        board.discard(arrow)
    wanted = launches.wanted(agent.arrows)
    launch = replace(seat.launch, args=args, env=env, wanted=wanted, route=route, model=model, notes=Notes())
    agent.status, agent.in_turn, seat.cli = "idle", False, None
    orders = await launches.prepare(seat, launch)
    if seat.restarted and not seat.restarted.done():
        seat.restarted.set_result(None)
    return orders


def way_back(seat: Seat) -> str:
    """The command that gets the conversation back by hand."""
    route = seat.launch.route
    provider = ["--provider", route.provider, "--model", route.model] if route else []
    return shlex.join(["plugloom", "run", *provider, seat.adapter.name, *(_resume_args(seat) or [])])


def _resume_args(seat: Seat) -> list[str] | None:
    return seat.adapter.resume(seat.launch.args, seat.link.session())
