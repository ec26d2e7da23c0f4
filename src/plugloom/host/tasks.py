"""An agent's task is never stored, so a new host or a resumed agent reads it from the CLI's own conversation."""

from contextlib import suppress

from plugloom.model import facts
from plugloom.model.capabilities import Capability
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.runtime.link import Unavailable

LAST_MESSAGES = 200


class Tasks:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._known: set[str] = set()
        board.listeners.add(self._look)

    def _look(self, agent: Agent | None) -> None:
        if agent is None or agent.id in self._known:
            return
        if agent.task:
            self._known.add(agent.id)
        elif agent.turn and agent.status != "ended" and agent.can(Capability.MESSAGES) and not agent.link.absence():
            self._known.add(agent.id)
            self._board.start(self._recall(agent))

    async def _recall(self, agent: Agent) -> None:
        with suppress(Unavailable):
            messages = await agent.link.messages(None, LAST_MESSAGES)
            if agent.task:  # a prompt has come meanwhile
                return
            for message in messages:
                if message.role == "user" and not message.text.startswith(("<", "[")):  # those are the CLI's own
                    facts.take_task(agent, message.text)
            self._board.changed(agent)
