"""Prompts that the person sends from outside the terminal. One for an agent at work waits until its turn has ended."""

import asyncio
import json
from pathlib import Path

from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.entry import Line
from plugloom.model.errors import Refused
from plugloom.runtime import actions
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.saving import save_file

from .launches import Launches

MAX_WAITING = 20
TURN_BEGINS = 10.0
"""Seconds within which a prompt begins a turn, unless a hook or a card has held it back."""


class Prompts:
    def __init__(self, board: Board, launches: Launches) -> None:
        self._board, self._launches = board, launches
        self._waiting: dict[str, list[tuple[str, Actor]]] = {}
        self._sending: set[str] = set()
        """The agents that have been sent a prompt, and have not yet begun its turn."""
        board.listeners.add(self._look)

    async def say(self, agent: Agent, text: str, by: Actor) -> bool:
        """True if it was sent now, and False if it waits."""
        if refusal := actions.lacking(agent, agent.link, "say"):
            raise Refused(refusal)
        waiting = self.waiting(agent)
        if not waiting and self._is_free(agent):
            self._sending.add(agent.id)
            if refusal := await self._send(agent, text, by):
                raise Refused(refusal)
            return True
        if len(waiting) >= MAX_WAITING:
            raise Refused(f"{MAX_WAITING} prompts are waiting for {agent.name} already.")
        self._keep(agent, [*waiting, (text, by)])
        return False

    def waiting(self, agent: Agent) -> list[tuple[str, Actor]]:
        if agent.id not in self._waiting and (file := self._file(agent)):
            self._waiting[agent.id] = json.loads(file.read_bytes()) if file.exists() else []
        return self._waiting.get(agent.id, [])

    def _look(self, agent: Agent | None) -> None:
        if agent is None:
            return
        waiting = self.waiting(agent)
        if agent.status == "ended":
            for text, by in self._waiting.pop(agent.id, ()):
                refusal = f"say: The agent ended before a prompt of {len(text)} characters could be sent."
                self._board.record(agent, Line("inbox", "refused", refusal, data={"actor": by}))
        elif waiting and self._is_free(agent) and agent.can(Capability.PROMPT):
            self._keep(agent, waiting[1:])  # first, so that it is never sent twice
            self._sending.add(agent.id)
            self._board.start(self._send_waiting(agent, *waiting[0]))

    def _is_free(self, agent: Agent) -> bool:
        if agent.link.absence():  # it is still starting
            return False
        return not (agent.in_turn or agent.status == "waiting" or agent.id in self._sending)

    async def _send_waiting(self, agent: Agent, text: str, by: Actor) -> None:
        if refusal := await self._send(agent, text, by):
            self._board.toast(agent, f"A prompt from `plugloom say` was not sent. {refusal}")

    async def _send(self, agent: Agent, text: str, by: Actor) -> str | None:
        """Gives the reason if it could not be sent."""
        turn = agent.turn
        done = await actions.perform(agent, agent.link, actions.Action("say", text))
        self._board.record(agent, done.line("inbox", by))
        self._board.start(self._await_turn(agent, turn, 0 if done.refusal else TURN_BEGINS))
        return done.refusal

    async def _await_turn(self, agent: Agent, turn: int, seconds: float) -> None:
        ends = asyncio.get_running_loop().time() + seconds
        while agent.turn == turn and asyncio.get_running_loop().time() < ends:
            await asyncio.sleep(0.02)
        self._sending.discard(agent.id)
        self._board.changed(agent)

    def _keep(self, agent: Agent, waiting: list[tuple[str, Actor]]) -> None:
        """In the launch's own folder, which outlives the host and goes with the agent."""
        if file := self._file(agent):
            save_file(file, json.dumps(waiting), private=True, durable=False)
        self._waiting[agent.id] = waiting
        self._board.changed(agent)

    def _file(self, agent: Agent) -> Path | None:
        running = self._launches.running.get(agent.id)
        return running.launch.folder / "prompts.json" if running else None
