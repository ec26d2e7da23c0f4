"""The board as JSON, the same for the command line, the canvas and `plugloom top`."""

from typing import Any

from plugloom import adapters
from plugloom.adapters.base import Adapter
from plugloom.host.host import Host
from plugloom.model.capabilities import Capability
from plugloom.model.drawing import Drawing
from plugloom.runtime import options, surface
from plugloom.runtime.agent import Agent
from plugloom.runtime.arrow import Arrow
from plugloom.runtime.card import Card
from plugloom.runtime.health import health

Json = dict[str, Any]


def agents(host: Host) -> list[Json]:
    return [agent(host, one) for one in host.board.named().values()]


def agent(host: Host, agent: Agent) -> Json:
    seat = host.launches.seats.get(agent.id)
    heard = seat is None or (agent.can(Capability.EVENTS) and not agent.link.absence())
    return {
        "id": agent.id,
        "name": agent.name,
        "cli": agent.cli,
        "title": seat.adapter.title if seat else adapters.title(agent.cli),
        "untested": bool(seat and seat.adapter.supports and not seat.adapter.tested),
        "status": agent.status if heard else "running",  # with no events, that is all that is known
        "cwd": str(agent.cwd),
        "root": str(agent.root),
        "project": str(agent.project),
        "branch": agent.branch,
        "model": agent.model,
        "provider": seat.launch.route.provider if seat and seat.launch.route else None,
        "session": agent.session,
        "started": agent.started,
        "restarting": bool(seat and seat.restarted),
        "arrows": [arrow(one) for one in agent.arrows.values()],
    }


def arrow(arrow: Arrow) -> Json:
    state, reason = health(arrow)
    return {
        "card": arrow.card.name,
        "state": state,
        "reason": reason,
        "options": arrow.options,
        "since": arrow.since,
        "approves": arrow.granted,
        "traceback": arrow.traceback or arrow.card.traceback,
        "band": _drawn(arrow.drawing("band")),
        "pane": _drawn(arrow.drawing("pane")),
    }


def cards(host: Host) -> list[Json]:
    return [card(host, one) for one in host.board.cards.values()]


def card(host: Host, card: Card) -> Json:
    plugin = card.plugin
    return {
        "name": card.name,
        "kind": card.kind,
        "title": card.title,
        "summary": card.summary,
        "source": card.source,
        "error": card.error,
        "traceback": card.traceback,
        "unavailable": host.board.policy.forbids(
            card.name, sends_conversation=bool(plugin and plugin.sends_conversation)
        ),
        "approves": card.approves,
        "needs": list(plugin.needs) if plugin else [],
        "wants": list(plugin.wants) if plugin else [],
        "schema": options.schema(card),
        "actions": list(card.actions),
        "view": _drawn(surface.card_view(host.board, card)),
    }


def defaults(host: Host) -> list[Json]:
    return [default._asdict() for default in host.store.defaults()]


def cli(adapter: Adapter) -> Json:
    supports = {capability.value: adapter.support(capability) for capability in Capability}
    return {
        "name": adapter.name,
        "title": adapter.title,
        "program": adapter.program or adapter.name,
        "install": adapter.install,
        "tested": adapter.tested,
        "apis": list(adapter.apis),
        "can": {name: {"level": support.level, "note": support.note} for name, support in supports.items()},
    }


def _drawn(drawing: Drawing | None) -> Json | None:
    return drawing.json() if drawing else None
