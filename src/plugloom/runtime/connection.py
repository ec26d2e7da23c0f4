"""The life of the plugin instance behind an arrow: it is started, is lent what it needs, is saved, and is stopped."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability, Support
from plugloom.model.entry import Line
from plugloom.model.errors import Refused
from plugloom.model.events import EVENTS
from plugloom.model.facts import Facts
from plugloom.model.policy import Policy

from . import guard, options
from .agent import Agent, Arrow
from .agent_view import AgentView
from .card import can_answer
from .link import Link
from .memory import Memory
from .plugin import Plugin, Why
from .runner import Runner
from .services import Pending, Services
from .strikes import REST, STRIKES


class Owner(Protocol):
    """What a connection needs of the board."""

    services: Services
    agents: dict[str, Agent]
    policy: Policy
    strict: bool

    def record(self, agent: Agent, line: Line) -> None: ...
    def changed(self, agent: Agent, *, save: bool = False) -> None: ...
    def toast(self, agent: Agent, text: str) -> None: ...
    def warn(self, agent: Agent, text: str) -> None: ...
    def remove_soon(self, arrow: Arrow, reason: str, by: Actor) -> None: ...
    def reconnect_soon(self, arrow: Arrow) -> None: ...


async def connect(board: Owner, arrow: Arrow) -> None:
    arrow.strikes.clear()
    if arrow.card.plugin is None or arrow.leaving or arrow.ruled_out:
        return
    connection = Connection(board, arrow)
    arrow.runner = connection.runner
    await arrow.runner.run("connected", connection.instantiate, arrow.card.plugin, seconds=guard.LOAD_DEADLINE)
    if arrow.strikes.count:  # half a start is not worth sending events to
        _drop(arrow)
        board.services.call_later(REST, lambda: None if arrow.plugin else board.reconnect_soon(arrow))


async def disconnect(board: Owner, arrow: Arrow, why: Why) -> None:
    if arrow.plugin is not None:
        await arrow.runner.run("disconnected", arrow.plugin.disconnected, why)
        save(board, arrow)
        _drop(arrow)


def save(board: Owner, arrow: Arrow, *, quickly: bool = False) -> None:
    """Store what the plugin has changed. `quickly` may miss a change to large data through a kept reference."""
    for memory in (arrow.state, arrow.card.shared):
        if memory.lent and (memory.is_worth_comparing() or not quickly):
            _store(board, arrow, memory)


class Connection:
    """The plugin's `Context`, and its runner's `Supervisor`."""

    def __init__(self, board: Owner, arrow: Arrow) -> None:
        self._board, self._arrow, self._agent = board, arrow, arrow.agent
        self.facts: Facts = arrow.agent
        self.card, self.since = arrow.card.name, arrow.since
        self.state, self.shared = arrow.state, arrow.card.shared
        self.services = board.services
        # The tasks of a server's card are the gateway's, and serve other arrows too.
        adopts = arrow.card.kind == "plugin"
        self.runner = Runner(board.services, self, arrow.strikes, arrow.card.limits, adopts=adopts)

    def instantiate(self, kind: type[Plugin]) -> Any:
        settings, events = options.parse(self._arrow.card, self._arrow.options)
        plugin = kind.__new__(kind)
        plugin._context, plugin.agent, plugin.options = self, AgentView(self), settings  # so that __init__ has them
        plugin.__init__()  # type: ignore[misc]
        taken = [event for event in events or EVENTS if hasattr(plugin, event.handler)]
        self._arrow.plugin = plugin
        self._arrow.handlers = {event: getattr(plugin, event.handler) for event in taken}
        self._arrow.answerable = [event for event in taken if can_answer(kind, event)]
        return plugin.connected()

    @property
    def link(self) -> Link:
        return self._agent.link

    @property
    def agents(self) -> Sequence[Facts]:
        return list(self._board.agents.values())

    @property
    def policy(self) -> Policy:
        return self._board.policy

    @property
    def unattended(self) -> bool:
        return self._agent.unattended

    @property
    def has_text_waiting(self) -> bool:
        return any(pending.card == self.card for pending in self._agent.pending)

    def support(self, capability: Capability) -> Support:
        return self._agent.support(capability)

    def record(
        self,
        kind: str,
        reason: str = "",
        ms: float | None = None,
        tokens: int | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        self.runner.on_loop(self._board.record, self._agent, Line(self.card, kind, reason, ms, tokens, data))

    def toast(self, text: str) -> None:
        self._board.toast(self._agent, text)

    def warn(self, text: str) -> None:
        self._board.warn(self._agent, text)

    def tell_next(self, text: str, reason: str) -> None:
        self._agent.pending.append(Pending(self.card, text, reason, lasting=True))
        self._board.changed(self._agent, save=True)

    def remove(self, reason: str) -> None:
        self._board.remove_soon(self._arrow, reason, "expiry" if self.runner.in_timer else "plugin")

    def ran(self) -> None:
        self._arrow.drawings.clear()
        save(self._board, self._arrow, quickly=True)
        self._board.changed(self._agent)

    def failed(self, error: BaseException) -> None:
        if self._board.strict:
            raise error
        strikes = self._arrow.strikes
        self.record("fault", strikes.fault, data={"traceback": strikes.traceback})
        if strikes.count == STRIKES or (strikes.place == "connected" and strikes.count == 1):
            self.warn(f"{self.card} is failing: {strikes.summary}")
        self._board.changed(self._agent)

    def recovered(self) -> None:
        self.record("recovered")


def _store(board: Owner, arrow: Arrow, memory: Memory) -> None:
    try:
        if not memory.commit():
            return
        holder = arrow.agent.arrows.get(arrow.card.name)  # a change of options hands the state to a new arrow
        if memory is arrow.card.shared:
            board.services.save_shared(arrow.card.name, memory.saved)
        elif holder and holder.state is memory:
            board.services.save_arrow(arrow.agent.id, holder.saved())
    except TypeError as error:
        arrow.runner.fail("saving", error)
    except Refused as error:
        memory.not_stored()
        board.warn(arrow.agent, f"Plugins run on, but their state is not being saved. {error}")


def _drop(arrow: Arrow) -> None:
    arrow.runner.stop()
    arrow.plugin, arrow.handlers, arrow.active = None, {}, False
    arrow.system.clear()
    arrow.drawings.clear()
