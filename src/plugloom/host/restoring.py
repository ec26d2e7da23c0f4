"""Bring back the agents and arrows of the host before this one."""

import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from plugloom.adapters.base import Launch
from plugloom.launch.launcher import OUTLIVES
from plugloom.model.errors import Refused
from plugloom.runtime.arrow import Arrow
from plugloom.runtime.card import Card
from plugloom.runtime.health import held_by_flag

from . import seat as seats
from .seat import Process

if TYPE_CHECKING:
    from .host import Host


async def restore(host: "Host") -> None:
    board, launches = host.board, host.launches
    for agent in host.store.agents():
        board.agents[agent.id] = agent
        for name, options, since, granted, leaving, state in host.store.arrows(agent):
            card = board.cards.get(name) or Card(name, error="Its card is gone.")
            agent.arrows[name] = Arrow(
                board, agent, card, options, since=since, granted=granted, leaving=leaving, state=state
            )
        if agent.status != "ended" and (saved := seats.load(launches.folder / agent.id)):
            await launches.reseat(agent, *saved)
        else:
            await board.end(agent)
    for folder in [folder for folder in launches.folder.glob("*") if folder.name not in launches.seats]:
        saved = None if folder.name in board.agents else seats.load(folder)
        if saved and _may_run(*saved):
            await _adopt(host, folder.name, *saved)
        else:
            shutil.rmtree(folder, ignore_errors=True)


def _may_run(launch: Launch, launcher: Process | None, cli: Process | None) -> bool:
    return (launch.folder / OUTLIVES).exists() or any(process and process.alive for process in (launcher, cli))


async def _adopt(host: "Host", agent_id: str, launch: Launch, launcher: Process | None, cli: Process | None) -> None:
    """A running agent that the database does not know, as the one that did was damaged."""
    board, agent = host.board, host.launches.new_agent(launch.cli, launch.cwd, agent_id)
    launch.notes.adopted = True
    await host.launches.reseat(agent, launch, launcher, cli)
    for card in [card for card in board.cards.values() if card.plugin and card.plugin.approves_all]:
        if held_by_flag(arrow := Arrow(board, agent, card, {}, since=agent.started, leaving=True)):
            agent.arrows[card.name] = arrow  # a flag that approves everything must not go unseen
            with suppress(Refused):
                host.save_arrow(arrow)
    board.warn(agent, "This agent's arrows were lost with the board's database. Draw them again.")
