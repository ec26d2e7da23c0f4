"""The board's replies, the same for the command line, the canvas and `plugloom top`."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from plugloom import adapters
from plugloom.adapters.common.base import Adapter, Api
from plugloom.host.host import Host
from plugloom.model import drawing
from plugloom.model.capabilities import Capability
from plugloom.model.events import Status
from plugloom.model.inbox import Kind
from plugloom.runtime import options, surface
from plugloom.runtime.agent import Agent, Arrow
from plugloom.runtime.card import Card
from plugloom.runtime.health import State, health

from .drawings import Drawing

Json = dict[str, Any]


class Reply(BaseModel, json_schema_serialization_defaults_required=True):
    """What a route answers. `script/web` writes the page's types from these."""


class ArrowReply(Reply):
    card: str
    state: State
    reason: str
    options: Json
    since: float
    approves: bool
    traceback: str
    band: Drawing | None
    pane: Drawing | None


class WaitReply(Reply, from_attributes=True):
    """An item of the inbox, in short."""

    id: str
    kind: Kind
    text: str
    since: float


class AgentReply(Reply):
    id: str
    name: str
    cli: str
    title: str
    untested: bool
    status: Status | Literal["running"]
    """With no events, "running" is all that is known."""
    cwd: str
    root: str
    project: str
    branch: str
    model: str
    provider: str | None
    session: str
    started: float
    ended: float
    """When it last ended, or 0."""
    restarting: bool
    verdict: str
    """What it has changed and tested, such as "7 files · tests passed, then 2 files changed"."""
    arrows: list[ArrowReply]
    task: str
    waits_for: list[WaitReply]
    prompts_waiting: int


class CardReply(Reply, serialize_by_alias=True):
    name: str
    kind: Literal["plugin", "mcp", "skill"]
    title: str
    summary: str
    source: str
    error: str
    traceback: str
    unavailable: str | None
    approves: bool
    needs: list[Capability]
    wants: list[Capability]
    option_schema: Json = Field(serialization_alias="schema")
    actions: list[str]
    view: Drawing | None


class DefaultReply(Reply):
    project: str
    """Empty for everywhere."""
    card: str
    options: Json


class SupportReply(Reply, from_attributes=True):
    level: Literal["live", "partly", "launch", "no"]
    note: str


class CliReply(Reply):
    name: str
    title: str
    program: str
    install: str
    tested: str
    apis: list[Api]
    can: dict[str, SupportReply]


class RemovedReply(Reply):
    warning: str | None
    """Why a secret had to stay in the keyring."""


def agents(host: Host) -> list[AgentReply]:
    return [agent(host, one) for one in host.board.named().values()]


def agent(host: Host, agent: Agent) -> AgentReply:
    running = host.launches.running.get(agent.id)
    heard = running is None or (agent.can(Capability.EVENTS) and not agent.link.absence())
    return AgentReply(
        id=agent.id,
        name=agent.name,
        cli=agent.cli,
        title=running.adapter.title if running else adapters.title(agent.cli),
        untested=bool(running and running.adapter.supports and not running.adapter.tested),
        status=agent.status if heard or agent.asks_for_trust else "running",
        cwd=str(agent.cwd),
        root=str(agent.root),
        project=str(agent.project),
        branch=agent.branch,
        model=agent.model,
        provider=running.launch.route.provider if running and running.launch.route else None,
        session=agent.session,
        started=agent.started,
        ended=agent.ended,
        restarting=bool(running and running.restarted),
        verdict=agent.tests.verdict,
        arrows=[arrow(one) for one in agent.arrows.values()],
        task=agent.task,
        waits_for=[WaitReply.model_validate(item) for item in host.inbox.of(agent)],
        prompts_waiting=len(host.prompts.waiting(agent)),
    )


def arrow(arrow: Arrow) -> ArrowReply:
    state, reason = health(arrow)
    return ArrowReply(
        card=arrow.card.name,
        state=state,
        reason=reason,
        options=arrow.options,
        since=arrow.since,
        approves=arrow.granted,
        traceback=arrow.traceback or arrow.card.traceback,
        band=drawn(arrow.drawing("band")),
        pane=drawn(arrow.drawing("pane")),
    )


def cards(host: Host) -> list[CardReply]:
    return [card(host, one) for one in host.board.cards.values()]


def card(host: Host, card: Card) -> CardReply:
    plugin = card.plugin
    return CardReply(
        name=card.name,
        kind=card.kind,
        title=str(card.title),
        summary=card.summary,
        source=card.source,
        error=card.error,
        traceback=card.traceback,
        unavailable=host.board.rules_out(card),
        approves=card.approves,
        needs=list(plugin.needs) if plugin else [],
        wants=list(plugin.wants) if plugin else [],
        option_schema=options.schema(card),
        actions=list(card.actions),
        view=drawn(surface.card_view(host.board, card)),
    )


def defaults(host: Host) -> list[DefaultReply]:
    return [DefaultReply(project=one.project, card=one.card, options=one.options) for one in host.store.defaults()]


def cli(adapter: Adapter) -> CliReply:
    return CliReply(
        name=adapter.name,
        title=adapter.title,
        program=adapter.program or adapter.name,
        install=adapter.install,
        tested=adapter.tested,
        apis=list(adapter.apis),
        can={capability.value: SupportReply.model_validate(adapter.support(capability)) for capability in Capability},
    )


def drawn(view: drawing.Drawing | None) -> Drawing | None:
    return Drawing.model_validate(view) if view else None
