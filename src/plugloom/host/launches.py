"""An agent's life: it is launched, is found again by a restarted host, and ends."""

import asyncio
import secrets
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plugloom import adapters, paths
from plugloom.adapters.base import Command, Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.notes import Notes
from plugloom.launch import mark
from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.errors import NotFound, Refused
from plugloom.runtime.agent import Agent

from . import seat as seats
from .defaults import Planned
from .places import Place, place_of
from .request import Request, free_name
from .seat import Process, Seat

if TYPE_CHECKING:
    from .host import Host

Json = dict[str, Any]

KEPT_ENDED = 50


class Launches:
    def __init__(self, host: "Host") -> None:
        self._host, self._board = host, host.board
        self.folder = paths.run_dir() / "agents"
        self.seats: dict[str, Seat] = {}
        """By agent id."""
        self.by_token: dict[bytes, Seat] = {}

    def seat(self, name: str) -> Seat:
        agent = self._board.agent(name)
        if agent.id not in self.seats:
            raise NotFound(f"{agent.name} has ended.")
        return self.seats[agent.id]

    async def create(self, request: Request, by: Actor) -> Json:
        """Make an agent, and say what the launcher is to run."""
        adapter = await asyncio.to_thread(adapters.find, request.cli)  # it may have to be imported
        program = request.locate(adapter)
        if not adapter.is_session(request.args):
            return {"argv": [program, *request.args]}
        place = place_of(request.cwd)
        resumed = request.resumes(adapter, self._board)
        wished, notices = self._host.defaults.for_launch(place, request.cards, by, resumed=bool(resumed))
        agent = resumed or Agent(secrets.token_hex(6), "", adapter.name, request.cwd, *place)
        agent.name = free_name(self._board, request.name, agent.name or place.name)
        agent.cwd, agent.root, agent.project, agent.branch = request.cwd, *place
        agent.status, agent.started, agent.context = "idle", self._host.now(), agent.context or secrets.token_hex(4)
        self._board.agents[agent.id] = agent  # at once, so that two launches cannot take one name
        for arrow in [arrow for arrow in agent.arrows.values() if arrow.granted or arrow.leaving]:
            self._board.discard(arrow)
        launch = Launch(
            *(adapter.name, program, request.args, request.cwd, request.env, self.folder / agent.id),
            *(paths.socket_file(), self._host.url, secrets.token_urlsafe(24), request.terminal),
            wanted=self.wanted([*wished, *agent.arrows]),
            route=request.route,
            model=request.model,
        )
        seat = Seat(agent, adapter, launch, launcher=request.launcher)
        try:
            self._host.store.save_agent(agent)
            orders = await self.prepare(seat, launch)
        except BaseException:
            agent.status = "ended"
            seat.clear()
            if not resumed:
                self.forget(agent)
            raise
        await self._connect_arrows(agent)
        await self._draw_all(agent, wished, notices)
        self.mind(seat)
        return orders | {"notices": [*notices, *orders["notices"]]}

    async def prepare(self, seat: Seat, launch: Launch) -> Json:
        """Have the adapter fill the launch folder, and give the agent a new link."""

        def fill() -> Command:
            paths.private(launch.folder)
            seats.write_identity(launch)
            return seat.adapter.prepare(launch)

        seat.adapter.check_model(launch.model, routed=bool(launch.route))
        model = []
        if launch.model and not launch.route:
            flags = seat.adapter.model_flags
            model, launch.args = [flags[0], launch.model], Grammar(one=flags).without(launch.args, *flags)
        try:
            command = await asyncio.to_thread(fill)
            seat.launch = launch
            seat.save()
        except OSError as error:
            raise Refused(f"{error.filename or launch.folder} cannot be written: {error.strerror}.") from None
        seat.agent.model = launch.route.model if launch.route else launch.model or seat.agent.model
        self._link(seat)
        if seat.adapter.install:  # any other program gets its environment untouched
            command.env[mark.VARIABLE] = str(launch.folder)
        return {
            "id": seat.agent.id,
            "name": seat.agent.name,
            "folder": str(launch.folder),
            "argv": [launch.program, *model, *command.args],
            "env": command.env,
            "key_vars": command.key_vars,
            "notices": command.notices,
        }

    async def _branch_off(self, parent: Seat, cwd: Path, notes: Notes) -> Launch:
        """An agent for a second conversation that a CLI has begun by itself, in a process with its parent's folder."""
        agent = self.new_agent(parent.agent.cli, cwd, secrets.token_hex(6))
        folder, token = paths.private(self.folder / agent.id), secrets.token_urlsafe(24)
        launch = replace(parent.launch, cwd=cwd, folder=folder, token=token, notes=notes)
        seat = Seat(agent, parent.adapter, launch)
        seat.save()
        self._link(seat)
        await self._draw_all(agent, *self._host.defaults.for_agent(Place(agent.root, agent.project, agent.branch)))
        self.mind(seat)
        return launch

    def wanted(self, names: Iterable[str]) -> frozenset[Capability]:
        """What these cards need of a launch. A flag that approves everything is only for a card that would, too."""
        wanted = set(self._host.gateway.opted_in)
        for card in filter(None, map(self._board.cards.get, names)):
            if (plugin := card.plugin) and not self._board.rules_out(card):
                wanted |= {need for need in plugin.needs if need != Capability.APPROVE or plugin.approves_all}
        return frozenset(wanted)

    async def reseat(self, agent: Agent, launch: Launch, launcher: Process | None, cli: Process | None) -> None:
        """Take on an agent that an earlier host launched."""
        launch.url = self._host.url
        self._link(seat := Seat(agent, adapters.find(launch.cli), launch, launcher, cli))
        await self._connect_arrows(agent)
        self.mind(seat)

    def new_agent(self, cli: str, cwd: Path, agent_id: str) -> Agent:
        place = place_of(cwd)
        agent = Agent(agent_id, free_name(self._board, None, place.name), cli, cwd, *place)
        agent.started, agent.context = self._host.now(), secrets.token_hex(4)
        self._board.agents[agent.id] = agent
        self._host.save_agent(agent)
        return agent

    def mind(self, seat: Seat) -> None:
        """No launcher is on the line, so look at the processes until one is, or until nothing is left of the agent."""

        async def look() -> None:
            pause = 0.1
            while seat.orders is None and seat.agent.id in self.seats:
                if not (seat.launcher and seat.launcher.alive):
                    if seat.cli and seat.cli.alive:  # its launcher was killed, as the CLI itself would have been
                        await asyncio.to_thread(seat.cli.end)
                    elif not seat.link.outlives_launcher():
                        await self.end(seat)
                await asyncio.sleep(pause := min(pause * 2, 5))

        if seat.minder is None or seat.minder.done():
            seat.minder = self._board.start(look())

    async def end(self, seat: Seat) -> None:
        if self.seats.pop(seat.agent.id, None):
            del self.by_token[seat.launch.token.encode()]
            seat.link.close()
            if seat.restarted and not seat.restarted.done():
                seat.restarted.set_exception(Refused(f"{seat.agent.name} has ended."))
            await self._board.end(seat.agent)
            seat.clear()
            ended = [agent for agent in self._board.agents.values() if agent.status == "ended"]
            for agent in sorted(ended, key=lambda agent: agent.ended)[:-KEPT_ENDED]:
                self.forget(agent)

    def forget(self, agent: Agent) -> None:
        if agent.status != "ended":
            raise Refused(f"{agent.name} is still running.")
        del self._board.agents[agent.id]
        self._board.announce()
        self._host.store.drop_agent(agent)

    def _link(self, seat: Seat) -> None:
        if seat.agent.id in self.seats:
            seat.link.close()
        seat.agent.env = seat.launch.env
        seat.agent.link = seat.link = seat.adapter.link(self._board, seat.agent, seat.launch)
        seat.link.branch_off = partial(self._branch_off, seat)
        self.seats[seat.agent.id] = self.by_token[seat.launch.token.encode()] = seat
        self._board.rewire(seat.agent)

    async def _connect_arrows(self, agent: Agent) -> None:
        for arrow in list(agent.arrows.values()):
            await arrow.connect()
        self._board.rewire(agent)

    async def _draw_all(self, agent: Agent, wished: dict[str, Planned], notices: list[str]) -> None:
        for card, planned in wished.items():
            try:
                await self._board.draw(agent, card, planned.options)
            except Refused as refusal:
                notices.append(f"{card} is not on. {refusal}")
