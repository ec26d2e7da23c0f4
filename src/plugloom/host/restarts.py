"""Restart a CLI on its conversation. The launcher starts it, as it has the terminal and the provider's key.

1. The person asks, and `restart` answers the launcher's open request with the order.
2. The launcher works out the route, and `check` tries all that could fail.
3. The launcher has the host end the CLI, and gets the new command line from `relaunch`.
"""

import asyncio
import os
import secrets
import shlex
import shutil
from dataclasses import replace

from pydantic import BaseModel

from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Launch, ModelRoute
from plugloom.adapters.common.installed import Installed
from plugloom.adapters.common.notes import Notes
from plugloom.launch.finding import Finder
from plugloom.model.capabilities import Capability
from plugloom.model.errors import Refused
from plugloom.runtime import pipeline
from plugloom.runtime.board import Board

from .launches import Launches, Orders, cards_for_launch, fill_folder
from .request import locate
from .running import RunningAgent

STARTING_SECONDS = 1.5
"""A CLI that refuses its arguments has exited by then."""


class Relaunch(BaseModel):
    """What the launcher has worked out for the next start."""

    route: ModelRoute | None = None
    model: str | None = None
    env: dict[str, str] = {}
    error: str | None = None
    """Why it cannot go on."""


class Restarts:
    def __init__(self, board: Board, launches: Launches) -> None:
        self._board, self._launches = board, launches

    async def restart(self, running: RunningAgent, *, now: bool, provider: str | None, model: str | None) -> None:
        """Return once the CLI has been started again."""
        route = running.launch.route
        running.adapter.check_model(model, routed=bool(provider or route))
        self._require_conversation(running, await _resume_args(running))
        _require_launcher(running)
        if provider is None or (route and route.provider == provider):
            provider = route.provider if route else None
            model = model or (route.model if route else running.launch.model)
        running.restarted = done = asyncio.get_running_loop().create_future()
        try:
            while not done.done():
                is_between_turns = running.agent.at_rest or running.agent.asks_for_trust
                if running.orders and not running.orders.done() and (now or is_between_turns):
                    running.orders.set_result({"provider": provider, "model": model})
                    break
                await asyncio.sleep(0.1)
            await done
        finally:
            running.restarted = None

    async def check(self, running: RunningAgent, plan: Relaunch) -> str:
        """The last word before the CLI is ended. Returns the command that gets the conversation back by hand."""
        try:
            if refusal := plan.error or running.adapter.refuse_restart(running.launch, plan.route):
                raise Refused(refusal)
            launch = await self._next_launch(running, plan)
            await asyncio.to_thread(_rehearse, running, launch)
        except Refused as refusal:
            _fail(running, refusal)
            raise
        route = running.launch.route
        provider = ["--provider", route.provider, "--model", route.model] if route else []
        return shlex.join(["plugloom", "run", *provider, running.adapter.name, *launch.args])

    async def relaunch(self, running: RunningAgent, plan: Relaunch) -> Orders:
        agent = running.agent
        await pipeline.lose_subagents(self._board, agent)
        for arrow in [arrow for arrow in agent.arrows.values() if arrow.leaving]:
            self._board.discard(arrow)
        agent.status, agent.in_turn, running.cli = "idle", False, None
        try:
            launch = await self._next_launch(running, plan)  # again, as some CLIs save only when they exit
            orders = await self._launches.prepare(running, launch)
        except Refused as refusal:
            _fail(running, refusal)
            raise
        orders.env |= _finder(running, launch.program, plan).variables(launch.program, orders.argv[1:])
        asyncio.get_running_loop().call_later(STARTING_SECONDS, _succeed, running.restarted)
        return orders

    async def _next_launch(self, running: RunningAgent, plan: Relaunch) -> Launch:
        args = self._require_conversation(running, await _resume_args(running))
        program = running.launch.program
        if not os.access(program, os.X_OK):  # an upgrade may have moved it
            program = locate(_finder(running, os.path.basename(program), plan), running.adapter)
        return replace(
            running.launch,
            program=program,
            args=args,
            env=plan.env,
            wanted=self._launches.wanted(cards_for_launch(running.agent)),
            route=plan.route,
            model=plan.model,
            notes=Notes(),
        )

    def _require_conversation(self, running: RunningAgent, args: list[str] | None) -> list[str]:
        """Returns the arguments, if they are sure to pick up this agent's conversation and no other."""
        agent, adapter = running.agent, running.adapter
        if args is None:
            raise Refused(f"{adapter.title} cannot resume a conversation, so a restart would lose it.")
        if not os.path.isdir(agent.cwd):
            raise Refused(f"{agent.name}'s folder no longer exists: {agent.cwd}. It keeps running.")
        if agent.session:
            return args
        if running.launch.notes.adopted and agent.can(Capability.EVENTS):
            raise Refused(f"Which conversation {agent.name} has was lost with the board. Restart it by hand.")
        if adapter.without_resuming(args) != args and (neighbour := self._neighbour(running)):
            raise Refused(
                f"{adapter.title} has not said which conversation {agent.name} has, and {neighbour} has worked in the "
                "same folder. A restart might pick up the wrong one, so restart it by hand."
            )
        return args

    def _neighbour(self, running: RunningAgent) -> str | None:
        """Another agent that may have saved a conversation in the same place since this one started."""
        agent = running.agent
        for other in self._board.agents.values():
            overlaps = other.status != "ended" or other.ended > agent.started
            if other is not agent and overlaps and (other.cli, other.root) == (agent.cli, agent.root):
                return other.name
        return None


def _require_launcher(running: RunningAgent) -> None:
    name = running.agent.name
    if not (running.launcher and running.launcher.alive):
        raise Refused(f"{name} has left its launcher, and runs in {running.adapter.title}'s background.")
    if not running.launch.terminal:
        raise Refused(f"{name} does not run in a terminal, so there is nothing to restart it in.")
    if running.restarted is not None:
        raise Refused(f"{name} is being restarted already.")


async def _resume_args(running: RunningAgent) -> list[str] | None:
    agent, launch, adapter = running.agent, running.launch, running.adapter
    args, session = launch.args, running.link.session()
    if adapter.install:
        adapter = await asyncio.to_thread(adapter.as_installed, args, Installed(launch.program, launch.env, launch.cwd))
    # After a flag that even the CLI's help leaves out, one word is taken for its value, and several for a prompt.
    hidden = [flag for flag, word in adapter.grammar.doubts(args).items() if len(word.split()) <= 1]
    adapter = adapter.with_grammar(Grammar(optional=hidden))
    if agent.session and not session:  # it holds nothing yet, and `--continue` would find an older one
        args = adapter.without_resuming(args)
    if adapter.grammar.has(args, *adapter.worktree_flags) and not launch.cwd.is_relative_to(agent.root):
        args = adapter.in_worktree(args, agent.root.name)
    return adapter.resume(args, session)


def _rehearse(running: RunningAgent, launch: Launch) -> None:
    """Prepare the launch in a folder of its own, to hear now of any settings file that cannot be read."""
    folder = launch.folder.with_name(secrets.token_hex(6))
    try:
        fill_folder(running.adapter, replace(launch, folder=folder, notes=Notes()))
    except OSError as error:
        raise Refused(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _finder(running: RunningAgent, name: str, plan: Relaunch) -> Finder:
    group = running.launcher.group if running.launcher else 0
    return Finder(name, [], plan.env, str(running.launch.cwd), group)


def _fail(running: RunningAgent, refusal: Refused) -> None:
    if running.restarted and not running.restarted.done():
        running.restarted.set_exception(refusal)


def _succeed(restarted: asyncio.Future[None] | None) -> None:
    if restarted and not restarted.done():
        restarted.set_result(None)
