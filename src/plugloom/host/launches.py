"""An agent's life: it is launched, is found again by a restarted host, and ends."""

import asyncio
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from plugloom import adapters, paths
from plugloom.adapters.common.base import Adapter, Command, Launch
from plugloom.adapters.common.launch import HookPort
from plugloom.adapters.common.notes import Notes
from plugloom.gateway import Gateway
from plugloom.launch import mark
from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.errors import NotFound, Refused
from plugloom.runtime import guard, pipeline
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board
from plugloom.store.board import BoardStore

from .conversations import Conversations
from .defaults import Defaults, Planned
from .following import Follower
from .places import Place, place_of
from .request import LaunchRequest, free_name
from .running import RunningAgent
from .saved_launch import SavedLaunch
from .watching import Watcher

Json = dict[str, Any]

KEPT_ENDED = 50


class Orders(BaseModel):
    """What the launcher is to run."""

    argv: list[str]
    env: dict[str, str | None] = {}
    """Changes to the person's environment. None unsets a variable."""
    key_vars: list[str] = []
    serve_hooks: bool = False
    notices: list[str] = []
    id: str | None = None
    """The agent's. Without one, the program runs untouched."""
    name: str | None = None
    folder: Path | None = None


class Launches:
    def __init__(self, board: Board, store: BoardStore, defaults: Defaults, gateway: Gateway, watcher: Watcher) -> None:
        self._board, self._store, self._defaults = board, store, defaults
        self._gateway, self._watcher = gateway, watcher
        self.url = ""
        """The host's address on loopback."""
        self.folder = paths.run_dir() / "agents"
        self.conversations = Conversations(board, store)
        self.running: dict[str, RunningAgent] = {}
        """By agent id."""
        self.by_token: dict[bytes, RunningAgent] = {}
        self._followers: dict[str, Follower] = {}

    def find(self, name: str) -> RunningAgent:
        agent = self._board.agent(name)
        if agent.id not in self.running:
            raise NotFound(f"{agent.name} has ended.")
        return self.running[agent.id]

    async def create(self, request: LaunchRequest, by: Actor) -> Orders:
        """Say what the launcher is to run, and make an agent of it if it is a conversation."""
        adapter, finder, program, place = await asyncio.to_thread(request.resolve, self._defaults.projects())
        if place:
            orders = await self._start_agent(request, adapter, program, place, by)
        else:
            orders = Orders(argv=[program, *request.args])
            if request.route:
                orders.notices.append(f"This starts no agent, so it does not use {request.route.provider}.")
        orders.env |= finder.variables(program, orders.argv[1:])
        return orders

    async def _start_agent(
        self, request: LaunchRequest, adapter: Adapter, program: str, place: Place, by: Actor
    ) -> Orders:
        planned, notices = self._defaults.for_launch(place, request.cards, by)
        if resumed := self.conversations.ended_agent(adapter.name, request.args):
            agent = resumed
            agent.name = free_name(self._board, request.name, agent.name)
            agent.cwd, agent.root, agent.project, agent.branch = request.cwd, *place
            agent.status, agent.started = "idle", self._board.services.now()
            defaults = self._keep_arrows(agent, planned, request.cards, notices)
        else:
            agent, defaults = self._new_agent(adapter.name, request.cwd, place, request.name), {}
        launch = Launch(
            cli=adapter.name,
            program=program,
            args=request.args,
            cwd=request.cwd,
            env=request.env,
            folder=self.folder / agent.id,
            socket=paths.socket_file(),
            url=self.url,
            token=secrets.token_urlsafe(24),
            hook_port=HookPort(request.hook_port, request.launcher.pid) if request.hook_port else None,
            terminal=request.terminal,
            wanted=self.wanted([*planned, *cards_for_launch(agent), *self._expected_cards(adapter, request)]),
            route=request.route,
            model=request.model,
        )
        running = RunningAgent(agent, adapter, launch, request.launcher, defaults=defaults, named=bool(request.name))
        try:
            self._store.save_agent(agent, agent.pending)
            orders = await self.prepare(running, launch)
        except BaseException:
            agent.status = "ended"
            running.remove_folder()
            if not resumed:
                self.forget(agent)
            raise
        await self._board.connect(agent)
        notices += await self._draw(running, planned, request.cards)
        orders.notices[:0] = notices
        self.poll(running)
        return orders

    def _keep_arrows(
        self, agent: Agent, planned: dict[str, Planned], named: Sequence[str], notices: list[str]
    ) -> dict[str, Json]:
        """An ended agent comes back with its arrows, less those that approve.

        The defaults that it has, or had switched off, are taken out of `planned` and returned.
        """
        for card, arrow in list(agent.arrows.items()):
            if arrow.granted or arrow.leaving:
                self._board.discard(arrow)
            if arrow.granted and not arrow.leaving and card not in planned:
                notices.append(f"{card} is not brought back. It approves calls, so only you can switch it on again.")
        conversation = self.conversations.find(agent.cli, agent.session)
        declined = conversation.declined if conversation else []
        settled = [card for card in planned if card in agent.arrows or (card in declined and card not in named)]
        return {card: planned.pop(card).options for card in settled}

    def _expected_cards(self, adapter: Adapter, request: LaunchRequest) -> list[str]:
        """Which conversation `--continue` picks is known only later, when it is too late for a launch flag."""
        if adapter.without_resuming(request.args) == request.args:
            return []
        latest = self.conversations.latest_agent(adapter.name, request.cwd)
        if latest is None:
            return []
        return [card for card, arrow in latest.arrows.items() if not arrow.card.approves]

    async def prepare(self, running: RunningAgent, launch: Launch) -> Orders:
        """Have the adapter fill the launch folder, and give the agent a new link."""
        agent = running.agent
        try:
            command = await asyncio.to_thread(fill_folder, running.adapter, launch)
            running.launch = launch
            running.save()
        except OSError as error:
            raise Refused(f"{error.filename or launch.folder} cannot be written: {error.strerror}.") from None
        agent.model = launch.route.model if launch.route else launch.model or agent.model
        agent.context_limit = launch.route.context if launch.route else None
        self._link(running)
        if running.adapter.install:  # any other program gets its environment untouched
            command.env[mark.VARIABLE] = str(launch.folder)
        return Orders(
            argv=[*command.wrapper, launch.program, *command.args],
            env=command.env,
            key_vars=list(command.key_vars),
            serve_hooks=launch.notes.serves_hooks,
            notices=list(command.notices),
            id=agent.id,
            name=agent.name,
            folder=launch.folder,
        )

    async def _branch_off(self, parent: RunningAgent, cwd: Path, notes: Notes) -> Launch:
        """An agent for a second conversation that a CLI has begun by itself, in a process with its parent's folder."""
        place = place_of(cwd, self._defaults.projects())  # with no await, or two requests would make two agents
        agent = self._new_agent(parent.agent.cli, cwd, place)
        self._board.save(agent)
        folder, token = paths.private(self.folder / agent.id), secrets.token_urlsafe(24)
        launch = replace(parent.launch, cwd=cwd, folder=folder, token=token, notes=notes)
        running = RunningAgent(agent, parent.adapter, launch)
        self._link(running)
        planned, _ = self._defaults.for_agent(place)
        await self._draw(running, planned)
        running.save()
        self.poll(running)
        return launch

    def wanted(self, names: Iterable[str]) -> frozenset[Capability]:
        """What these cards need of a launch. A flag that approves everything is only for a card that would, too."""
        wanted = set(self._gateway.opted_in)
        for card in filter(None, map(self._board.cards.get, names)):
            if (plugin := card.plugin) and not self._board.rules_out(card):
                wanted |= {need for need in plugin.needs if need != Capability.APPROVE or plugin.approves_all}
        return frozenset(wanted)

    async def take_over(self, saved: SavedLaunch) -> Agent:
        """Take on an agent that an earlier host launched. If the board does not know it, it is made again."""
        launch = saved.launch
        launch.url = self.url
        agent = self._board.agents.get(launch.folder.name)
        if agent is None:
            agent = self._new_agent(launch.cli, launch.cwd, place_of(launch.cwd), agent_id=launch.folder.name)
            self._board.save(agent)
        adapter = adapters.find(launch.cli)
        running = RunningAgent(agent, adapter, launch, saved.launcher, saved.cli, saved.defaults, named=True)
        self._link(running)
        await self._board.connect(agent)
        self.poll(running)
        return agent

    def _new_agent(self, cli: str, cwd: Path, place: Place, name: str | None = None, agent_id: str = "") -> Agent:
        name = free_name(self._board, name, place.name)
        agent = Agent(agent_id or secrets.token_hex(6), name, cli, cwd, *place)
        agent.started, agent.context = self._board.services.now(), secrets.token_hex(4)
        self._board.agents[agent.id] = agent  # at once, so that two launches cannot take one name
        return agent

    def follow(self, running: RunningAgent) -> None:
        """Have the agent's folder and branch looked at, though no event has come."""
        if follower := self._followers.get(running.agent.id):
            self._board.start(follower.locate())

    def poll(self, running: RunningAgent) -> None:
        """No launcher is on the line, so look at the processes until one is, or until nothing is left of the agent."""
        if running.poller is None or running.poller.done():
            running.poller = self._board.start(self._poll(running))

    async def _poll(self, running: RunningAgent) -> None:
        pause = 0.1
        while running.orders is None and self.running.get(running.agent.id) is running:
            if not (running.launcher and running.launcher.alive):
                if running.cli and running.cli.alive:  # its launcher was killed, as the CLI itself would have been
                    await asyncio.to_thread(running.cli.end)
                elif not running.link.outlives_launcher():
                    await self.ended(running)
            pause = min(pause * 2, 5)
            await asyncio.sleep(pause)

    async def stop(self, running: RunningAgent) -> None:
        """End an agent's CLI, as closing its terminal would. It returns once the agent has ended."""
        if running.link.outlives_launcher():
            title = running.adapter.title
            raise Refused(f"{running.agent.name} runs in {title}'s background, so it has to be ended in {title}.")
        if running.restarted or running.cli is None:
            raise Refused(f"{running.agent.name} is starting. Try again in a moment.")
        await asyncio.to_thread(running.cli.end)
        await self.ended(running)

    async def ended(self, running: RunningAgent) -> None:
        agent = running.agent
        if self.running.pop(agent.id, None) is None:
            return
        del self.by_token[running.launch.token.encode()]
        await running.link.read_rest()
        self._followers.pop(agent.id).close()
        running.link.close()
        if running.restarted and not running.restarted.done():
            running.restarted.set_exception(Refused(f"{agent.name} has ended. Its terminal may say why."))
        await pipeline.end(self._board, agent)
        running.remove_folder()
        ended = [other for other in self._board.agents.values() if other.status == "ended"]
        for old in sorted(ended, key=lambda other: other.ended)[:-KEPT_ENDED]:
            self.forget(old)

    def forget(self, agent: Agent) -> None:
        if agent.status != "ended":
            raise Refused(f"{agent.name} is still running.")
        del self._board.agents[agent.id]
        self._board.announce()
        self._store.drop_agent(agent)

    def _link(self, running: RunningAgent) -> None:
        agent = running.agent
        if agent.id in self.running:
            running.link.close()
        else:
            follower = Follower(running, self._board, self.conversations, self._defaults, self._watcher)
            self._followers[agent.id] = follower
        agent.env = running.launch.env
        agent.link = running.link = running.adapter.link(self._board, agent, running.launch)
        running.link.branch_off = partial(self._branch_off, running)
        running.link.observer = self._followers[agent.id]
        self.running[agent.id] = self.by_token[running.launch.token.encode()] = running
        self._board.rewire(agent)

    async def _draw(
        self, running: RunningAgent, planned: Mapping[str, Planned], named: Sequence[str] = ()
    ) -> list[str]:
        """Returns a line on each arrow that was refused. All but the `named` ones are defaults."""
        notices = []
        for card, plan in planned.items():
            try:
                arrow = await self._board.draw(running.agent, card, plan.options, by=plan.by, consent=plan.consent)
            except Refused as refusal:
                notices.append(f"{card} is not on. {refusal}")
                continue
            if card not in named:
                running.defaults[card] = dict(arrow.options)
        return notices


def fill_folder(adapter: Adapter, launch: Launch) -> Command:
    """Write all that a launch needs into its folder. This blocks."""
    adapter.check_model(launch.model, routed=bool(launch.route))
    model = []
    if launch.model and not launch.route:
        model = [adapter.model_flags[0], launch.model]
        launch.args = adapter.without_model(launch.args)
    paths.private(launch.folder)
    # In a file and not in the environment, as a CLI may move to a process of another launch.
    identity = {"socket": str(launch.socket), "url": launch.url, "token": launch.token, "patience": guard.CLI_PATIENCE}
    launch.write("agent.json", identity)
    command = adapter.prepare(launch)
    return replace(command, args=[*model, *command.args])


def cards_for_launch(agent: Agent) -> list[str]:
    """Its cards that a launch is to provide for. A flag that approves everything needs consent, as an approval does."""
    cards = []
    for name, arrow in agent.arrows.items():
        approves_all = arrow.card.plugin is not None and arrow.card.plugin.approves_all
        if not arrow.leaving and (arrow.granted or not approves_all):
            cards.append(name)
    return cards
