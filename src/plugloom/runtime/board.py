"""All agents, cards and arrows."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.entry import Entry, Line
from plugloom.model.errors import NotFound, Refused
from plugloom.model.events import Event
from plugloom.model.policy import Policy
from plugloom.model.text import excerpt, one_line, suggest

from . import awaiting, connection, options
from .agent import Agent, Arrow
from .card import Card
from .debouncer import Debouncer
from .files import Files
from .health import held_by_flag, obstacle
from .memory import Memory
from .plugin import Plugin, Why
from .runner import outside
from .services import SavedArrow, Services

REFRESH = 0.05
"""Seconds over which changes are gathered before links and pages hear of them."""
TOAST_WINDOW = 0.25
MAX_TOASTS = 4
SAVE_FACTS = 2.0


class Board:
    def __init__(self, services: Services, *, strict: bool = False) -> None:
        self.services = services
        self.strict = strict
        """Let a plugin's fault through, as a test wants."""
        self.agents: dict[str, Agent] = {}
        self.cards: dict[str, Card] = {}
        self.policy = Policy()
        self.files = Files()
        self.listeners: set[Callable[[Agent | None], None]] = set()
        """Called with each agent that has changed, or with None after any other change. They must be quick."""
        self._refreshes = Debouncer(services, REFRESH, self.refresh)
        self._saves = Debouncer(services, SAVE_FACTS, self.save)
        self._toasts: dict[Agent, list[str]] = {}
        self._warned: set[tuple[str, str]] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    def agent(self, name: str) -> Agent:
        """By id or by name."""
        named = self.named()
        if found := self.agents.get(name) or named.get(name):
            return found
        raise NotFound(f"No agent is named {name!r}. {suggest(name, named)}")

    def named(self) -> dict[str, Agent]:
        """The agents to show. An ended one is left out once another has taken its name."""
        ranked = sorted(self.agents.values(), key=lambda agent: (agent.status != "ended", agent.started))
        holders = {agent.name: agent for agent in ranked}
        return {agent.name: agent for agent in self.agents.values() if holders[agent.name] is agent}

    def card(self, name: str) -> Card:
        if name not in self.cards:
            raise NotFound(f"No card is named {name!r}. {suggest(name, self.cards)}")
        return self.cards[name]

    def arrows_to(self, card: Card) -> list[Arrow]:
        return [agent.arrows[card.name] for agent in self.agents.values() if card.name in agent.arrows]

    def holds(self, arrow: Arrow) -> bool:
        return arrow.agent.arrows.get(arrow.card.name) is arrow

    def awaited(self, agent: Agent) -> set[type[Event]]:
        return awaiting.of(agent).events

    async def put_card(self, card: Card) -> None:
        """Add a card, or reload the one of that name. A version that did not load leaves the last good one running."""
        known = self.cards.setdefault(card.name, card)
        if known is card:
            card.shared = Memory(self.services.load_shared(card.name))
        known.kind, known.source, known.error, known.traceback = card.kind, card.source, card.error, card.traceback
        if card.plugin is not None:
            known.plugin, known.limits = card.plugin, card.limits
        for arrow in self.arrows_to(known):
            arrow.card = known
            if card.plugin is not None:
                await self.reconnect(arrow)
            self.changed(arrow.agent)
        self.announce()

    async def drop_card(self, name: str, reason: str) -> None:
        """Its arrows stay, with their state, and fail for `reason` until the card is back."""
        card = self.card(name)
        del self.cards[name]
        card.plugin, card.error = None, reason
        for arrow in self.arrows_to(card):
            await self.reconnect(arrow, "removed")
        self.announce()

    async def draw(
        self,
        agent: Agent,
        name: str,
        given: Mapping[str, Any],
        *,
        by: Actor = "command line",
        cwd: str = "",
        consent: bool = True,
    ) -> Arrow:
        """Draw an arrow, or change its options. Without `consent`, a card that approves is on, but may not approve."""
        card, earlier = self.usable(name), agent.arrows.get(name)
        if agent.status == "ended":
            raise Refused(f"{agent.name} has ended.")
        if card.approves and by in ("agent", "project"):
            raise Refused(f"Only the person can switch {name} on. Ask them.")
        kept = earlier.options if earlier and not earlier.leaving else None
        settled = options.settle(card, given, cwd=cwd or str(agent.cwd), earlier=kept)
        arrow = Arrow(agent, card, settled, self.services.now(), granted=card.approves and consent)
        if earlier:
            arrow.state = earlier.state
        self.services.save_arrow(agent.id, arrow.saved())  # first, so that a full disk leaves all as it was
        card.limits.timeouts.clear()
        agent.arrows[name] = arrow
        agent.pending[:] = [pending for pending in agent.pending if not (pending.card == name and pending.lasting)]
        shown = " ".join(f"{key}={excerpt(str(value), 80)}" for key, value in settled.items())
        self.record(agent, Line(name, "on" if kept is None else "changed", shown, data={"actor": by}))
        if earlier:
            earlier.active = False
            await connection.disconnect(self, earlier, "reloaded")
        await self.reconnect(arrow)
        self.changed(agent, save=True)
        return arrow

    def restore(self, agent: Agent, saved: SavedArrow) -> Arrow:
        """Put a stored arrow back. `connect` then starts its plugin."""
        card = self.cards.get(saved.card) or Card(saved.card, error="Its card is gone.")
        arrow = Arrow(agent, card, saved.options, saved.since, saved.granted, saved.leaving, Memory(saved.state))
        agent.arrows[card.name] = arrow
        return arrow

    async def connect(self, agent: Agent) -> None:
        """Start the plugins of an agent that has been given its link."""
        for arrow in list(agent.arrows.values()):
            if arrow.leaving and not held_by_flag(arrow):
                self.discard(arrow)
            else:
                await self.reconnect(arrow)
        self.rewire(agent)

    async def disconnect(self, agent: Agent, why: Why) -> None:
        """Stop an agent's plugins. Their arrows stay."""
        await asyncio.gather(*(connection.disconnect(self, arrow, why) for arrow in agent.arrows.values()))

    async def retire(self, agent: Agent) -> None:
        """Let go of what only a running agent needs."""
        await self.disconnect(agent, "ended")
        self.files.rewire(agent)
        agent.calls.clear()
        self._warned = {warned for warned in self._warned if warned[0] != agent.id}
        self.changed(agent, save=True)

    def usable(self, name: str) -> Card:
        """A card that an arrow can be drawn to."""
        card = self.card(name)
        if card.plugin is None:
            raise Refused(f"{name} did not load. {card.error}")
        if ruled_out := self.rules_out(card):
            raise Refused(f"{name} is unavailable. {ruled_out}")
        return card

    def rules_out(self, card: Card) -> str | None:
        """Why the policy makes a card unavailable, if it does."""
        plugin = card.plugin or Plugin
        keeps_files = Capability.FILES in plugin.needs
        return self.policy.forbids(card.name, sends_conversation=plugin.sends_conversation, keeps_files=keeps_files)

    async def remove(self, arrow: Arrow, reason: str = "", *, by: Actor = "command line") -> None:
        """It takes effect, and is stored, before any of the plugin's code runs."""
        agent, name = arrow.agent, arrow.card.name
        if not self.holds(arrow) or arrow.leaving:
            return
        lasting = held_by_flag(arrow)
        arrow.active, arrow.leaving = False, True
        self.record(agent, Line(name, "off", reason, data={"actor": by}))
        try:
            self.services.switch_off(agent.id, name)
        finally:
            await connection.disconnect(self, arrow, "removed")
            agent.pending[:] = [pending for pending in agent.pending if pending.card != name or pending.lasting]
            self.changed(agent, save=True)
            if not lasting:
                self.discard(arrow)

    def discard(self, arrow: Arrow) -> None:
        if self.holds(arrow):
            del arrow.agent.arrows[arrow.card.name]
            self.rewire(arrow.agent)
            self.services.drop_arrow(arrow.agent.id, arrow.card.name)

    def remove_soon(self, arrow: Arrow, reason: str, by: Actor) -> None:
        self.start(self.remove(arrow, reason, by=by))

    def reconnect_soon(self, arrow: Arrow) -> None:
        self.start(self.reconnect(arrow))

    def rewire(self, agent: Agent) -> None:
        """Work out again which arrows get events. Call it when what the CLI can do, or the policy, has changed."""
        for arrow in agent.arrows.values():
            arrow.ruled_out = self.rules_out(arrow.card)
            arrow.active = obstacle(arrow) is None
        self.files.rewire(agent)
        self.changed(agent, redraw=True)

    def set_policy(self, policy: Policy) -> None:
        were_out = {card: bool(self.rules_out(card)) for card in self.cards.values()}
        self.policy = policy
        for agent in self.agents.values():
            self.rewire(agent)
        for card in [card for card, was_out in were_out.items() if bool(self.rules_out(card)) != was_out]:
            for arrow in self.arrows_to(card):
                self.reconnect_soon(arrow)  # which ends what it has under way, or starts it again
        self.announce()

    def changed(self, agent: Agent, *, save: bool = False, redraw: bool = False) -> None:
        """Have the link and the listeners look at an agent soon. `save` stores its facts now, and not in a while."""
        if redraw:
            for arrow in agent.arrows.values():
                arrow.redraw()
        self._refreshes.add(agent)
        self._saves.add(agent)
        if save:
            self._save_facts(agent)

    def record(self, agent: Agent, line: Line) -> None:
        """Write to the journal. A line about a call goes into the call's record too."""
        call = agent.find_call(str((line.data or {}).get("call", "")))
        if call and line.data:
            line = line._replace(data={**line.data, **call.data()})
        entry = Entry(self.services.now(), agent.id, agent.name, *line)
        if call:
            call.add(entry)
        self.services.record(entry)

    def announce(self) -> None:
        for listener in list(self.listeners):
            listener(None)

    def toast(self, agent: Agent, text: str) -> None:
        if agent not in self._toasts:
            self.services.call_later(TOAST_WINDOW, lambda: self.flush_toasts(agent))
        self._toasts.setdefault(agent, []).append(text)

    def flush_toasts(self, agent: Agent) -> None:
        """Show now what is being gathered. A hook's answer is some CLIs' only chance to."""
        if texts := list(dict.fromkeys(self._toasts.pop(agent, ()))):
            if len(texts) > MAX_TOASTS:
                texts[MAX_TOASTS:] = [f"+{len(texts) - MAX_TOASTS} more"]
            agent.link.toast("\n".join(texts))

    def warn(self, agent: Agent, text: str) -> None:
        """Tell the person once, and not on every call."""
        if (agent.id, text) not in self._warned:
            self._warned.add((agent.id, text))
            self.record(agent, Line("", "warning", text))
            self.toast(agent, one_line(text, 300))

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run something in the background. What it raises goes to the loop's exception handler."""
        task = outside(asyncio.get_running_loop().create_task, work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: task.cancelled() or task.result())
        return task

    def save(self, agent: Agent) -> None:
        """Store its facts, and large state that a plugin has changed through a reference that it kept."""
        if agent.id in self.agents:
            self._save_facts(agent)
            for arrow in agent.arrows.values():
                connection.save(self, arrow)

    def _save_facts(self, agent: Agent) -> None:
        try:
            if agent.id in self.agents:
                self.services.save_agent(agent, agent.pending)
        except Refused as error:
            self.warn(agent, f"Plugins run on, but their state is not being saved. {error}")

    async def reconnect(self, arrow: Arrow, why: Why = "reloaded") -> None:
        await connection.disconnect(self, arrow, why)
        arrow.ruled_out = self.rules_out(arrow.card)
        if self.holds(arrow) and arrow.agent.status != "ended" and arrow.plugin is None:
            await connection.connect(self, arrow)
        self.rewire(arrow.agent)

    def refresh(self, agent: Agent) -> None:
        """What `changed` leads to, without the wait."""
        self.files.rewire(agent)
        agent.link.refresh()
        for listener in list(self.listeners):
            listener(agent)
