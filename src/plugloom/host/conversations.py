"""Arrows follow a conversation, whichever agent picks it up and however it does."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from plugloom import adapters
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.store.board import BoardStore

from .request import free_name
from .running import RunningAgent

Json = dict[str, Any]

KEPT = 2000
_STORED = "conversation/"


class Conversation(BaseModel):
    """What an agent had when it left a conversation."""

    agent: str
    """The agent's id."""
    name: str
    arrows: dict[str, Json]
    """Options by card."""
    declined: list[str] = []
    """The defaults that the person had switched off."""
    folder: Path | None = None
    """Where its CLI was started, which is where the CLI finds the conversation."""
    provider: str | None = None
    model: str | None = None


class Conversations:
    def __init__(self, board: Board, store: BoardStore) -> None:
        self._board, self._store = board, store

    def ended_agent(self, cli: str, args: Sequence[str]) -> Agent | None:
        """The ended agent whose conversation the arguments name."""
        named = {arg.rpartition("=")[2] for arg in args} - {""}
        found = [agent for agent in self._ended(cli) if agent.session in named]
        return max(found, key=lambda agent: agent.ended, default=None)

    def latest_agent(self, cli: str, cwd: Path) -> Agent | None:
        """The ended agent whose conversation a flag such as `--continue` is likely to pick."""
        found = [agent for agent in self._ended(cli) if agent.session and agent.cwd.is_relative_to(cwd)]
        return max(found, key=lambda agent: agent.ended, default=None)

    def remember(self, running: RunningAgent, session: str) -> None:
        """Note what an agent has as it leaves a conversation."""
        agent, launch = running.agent, running.launch
        conversation = Conversation(
            agent=agent.id,
            name=agent.name,
            arrows=_options(agent),
            declined=[card for card in running.defaults if card not in agent.arrows],
            folder=launch.cwd,
            provider=launch.route.provider if launch.route else None,
            model=launch.route.model if launch.route else launch.model,
        )
        with suppress(Refused):  # a full disk is reported when the agent itself is saved
            self._store.put(f"{_STORED}{agent.cli}/{session}", conversation.model_dump(mode="json"))
            self._store.prune(_STORED, KEPT)

    def find(self, cli: str, session: str, *, but: Agent | None = None) -> Conversation | None:
        """An agent that is still on the board knows best, since its arrows may have changed."""
        stored = self._store.get(f"{_STORED}{cli}/{session}")
        conversation = Conversation.model_validate(stored) if stored else None
        others = [agent for agent in self._board.agents.values() if agent is not but and agent.cli == cli]
        holders = [agent for agent in others if agent.session == session]
        holder = max(holders, key=lambda agent: (agent.status != "ended", agent.ended), default=None)
        if holder is None:
            return conversation
        if conversation is None:
            return Conversation(agent=holder.id, name=holder.name, arrows=_options(holder))
        if conversation.agent == holder.id or holder.status != "ended":
            conversation.arrows = _options(holder)
        return conversation

    def resumption(self, agent: Agent) -> tuple[Path, list[str]]:
        """The folder and the arguments for `plugloom run` that bring an ended agent back."""
        if agent.status != "ended":
            raise Refused(f"{agent.name} is still running.")
        unsaved = not agent.session or (agent.transcript and not agent.transcript.exists())
        args = None if unsaved else adapters.find(agent.cli).resume([], agent.session)
        if args is None:
            raise Refused(f"{agent.name} has no conversation that can be resumed.")
        known = self.find(agent.cli, agent.session)
        assert known is not None
        folder = known.folder or agent.cwd
        if not folder.is_dir():
            raise Refused(f"{agent.name}'s folder no longer exists: {folder}.")
        options = {"provider": known.provider, "model": known.model}
        return folder, [*(f"--{name}={value}" for name, value in options.items() if value), agent.cli, *args]

    async def pick_up(self, running: RunningAgent, session: str) -> None:
        """Give an agent the arrows of a conversation that another has had. It keeps those that the person gave it."""
        agent = running.agent
        conversation = self.find(agent.cli, session, but=agent)
        if conversation is None or conversation.agent == agent.id:
            return
        if not running.named and not agent.turn:
            self._take_name(agent, conversation.name)
        for card in conversation.declined:
            if card not in conversation.arrows and _is_untouched_default(running, card):
                await self._board.remove(agent.arrows[card], "it was off in this conversation", by="conversation")
        for card, options in conversation.arrows.items():
            try:
                await self._bring_back(running, card, options)
            except Refused as refusal:
                self._board.warn(agent, f"{card} was on in this conversation, and is not brought back. {refusal}")

    async def _bring_back(self, running: RunningAgent, card: str, options: Json) -> None:
        agent = running.agent
        if self._board.usable(card).approves:
            if card not in agent.arrows:
                raise Refused("It approves calls, so only you can switch it on again.")
            return
        if own := agent.arrows.get(card):
            if own.options == options:
                return
            if _is_untouched_default(running, card):
                await self._board.remove(own, "this conversation has options of its own", by="conversation")
            else:
                options = _joined(options, dict(own.options))
        await self._board.draw(agent, card, options, by="conversation", consent=False)

    def _take_name(self, agent: Agent, name: str) -> None:
        with suppress(Refused):  # another agent runs under it
            agent.name = free_name(self._board, name, name)
            self._board.announce()

    def _ended(self, cli: str) -> list[Agent]:
        return [agent for agent in self._board.agents.values() if agent.status == "ended" and agent.cli == cli]


def _options(agent: Agent) -> dict[str, Json]:
    return {card: dict(arrow.options) for card, arrow in agent.arrows.items() if not arrow.leaving}


def _is_untouched_default(running: RunningAgent, card: str) -> bool:
    arrow = running.agent.arrows.get(card)
    return arrow is not None and arrow.options == running.defaults.get(card)


def _joined(earlier: Json, later: Json) -> Json:
    """Lists add up, so that neither side loses a rule. Otherwise the later choice wins."""
    joined = earlier | later
    for name, value in earlier.items():
        if isinstance(value, list) and isinstance(later.get(name), list):
            joined[name] = [*later[name], *(item for item in value if item not in later[name])]
    return joined
