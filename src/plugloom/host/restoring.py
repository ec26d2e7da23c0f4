"""Bring back the agents and arrows of the host before this one."""

import shutil
from contextlib import suppress

from plugloom.launch.launcher import OUTLIVES
from plugloom.model.errors import Refused
from plugloom.runtime import pipeline
from plugloom.runtime.agent import Arrow
from plugloom.runtime.board import Board
from plugloom.runtime.health import held_by_flag
from plugloom.store.board import BoardStore

from .launches import Launches
from .saved_launch import SavedLaunch


async def restore(board: Board, store: BoardStore, launches: Launches) -> None:
    for agent in store.agents():
        board.agents[agent.id] = agent
        for arrow in store.arrows(agent):
            board.restore(agent, arrow)
        if agent.status != "ended" and (saved := SavedLaunch.load(launches.folder / agent.id)):
            await launches.take_over(saved)
        else:
            await pipeline.end(board, agent)
    for folder in [folder for folder in launches.folder.glob("*") if folder.name not in launches.running]:
        saved = None if folder.name in board.agents else SavedLaunch.load(folder)
        if saved and (saved.live_processes() or (folder / OUTLIVES).exists()):
            await _adopt(board, store, launches, saved)
        else:
            shutil.rmtree(folder, ignore_errors=True)


async def _adopt(board: Board, store: BoardStore, launches: Launches, saved: SavedLaunch) -> None:
    """A running agent that the database does not know, as the one that did was damaged."""
    saved.launch.notes.adopted = True
    agent = await launches.take_over(saved)
    for card in [card for card in board.cards.values() if card.plugin and card.plugin.approves_all]:
        if held_by_flag(arrow := Arrow(agent, card, {}, since=agent.started, leaving=True)):
            agent.arrows[card.name] = arrow  # a flag that approves everything must not go unseen
            with suppress(Refused):
                store.save_arrow(agent.id, arrow.saved())
    board.warn(agent, "This agent's arrows were lost with the board's database. Draw them again.")
