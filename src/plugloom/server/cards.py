"""Routes about cards."""

import asyncio
import inspect
from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import ConfigDict, ValidationError, create_model

from plugloom.host.callers import OnlyThePerson
from plugloom.host.host import Host
from plugloom.model.actor import Actor
from plugloom.model.entry import Entry
from plugloom.model.errors import NotFound, Refused
from plugloom.model.text import suggest
from plugloom.runtime import guard, surface
from plugloom.runtime.agent_view import FactsView

from . import shapes
from .agents import Press
from .deps import ActorDep, HostDep
from .rights import open_to_agents
from .shapes import CardReply, Json

router = APIRouter(prefix="/v1/cards", tags=["cards"])


@router.get("")
async def cards(host: HostDep) -> list[CardReply]:
    """Every card, with its option schema and its view."""
    return shapes.cards(host)


@router.post("/{card}/press")
async def press(host: HostDep, card: str, press: Press) -> None:
    """Press a button of a card's own view."""
    host.board.card(card)
    await surface.press(host.board, None, press.button)


@router.post("/{card}/actions/{name}", response_model=None)
@open_to_agents
async def act(host: HostDep, by: ActorDep, card: str, name: str, arguments: dict[str, Any] | None = None) -> Any:
    """Call one of a plugin's `@action` methods, with the body's fields as its arguments."""
    found = host.board.card(card)
    if by == "agent" and name not in found.queries:
        raise OnlyThePerson
    if name not in found.actions:
        raise NotFound(f"{card} has no action {name!r}. {suggest(name, found.actions)}")
    method, arrows = getattr(found.plugin, name), host.board.arrows_to(found)
    offered = {
        "shared": found.shared.touch(),
        "arrows": [arrow.plugin for arrow in arrows if arrow.plugin],
        "agents": [FactsView(agent) for agent in host.board.agents.values()],
        "data_dir": host.board.services.data_dir(card),
        "record": partial(_record, host, card, by),
    }
    injected = {name: value for name, value in offered.items() if name in inspect.signature(method).parameters}
    on_loop = "shared" in injected or "arrows" in injected
    try:
        given = _checked(method, arguments or {}, injected)
        if inspect.iscoroutinefunction(method):
            deadline = (found.plugin and found.plugin.deadline) or guard.AWAIT_DEADLINE
            async with asyncio.timeout(deadline if on_loop else None):
                return await guard.stepwise(method(**given), guard.run)
        if on_loop:
            return guard.run(lambda: method(**given))
        return await asyncio.wrap_future(found.limits.threads.submit(method, **given))
    except (Refused, asyncio.CancelledError):
        raise
    except BaseException as error:
        raise Refused(f"{card}: {name} failed. {guard.describe(error)[0]}") from None
    finally:
        if on_loop and found.shared.commit():
            host.board.services.save_shared(card, found.shared.saved)
        for arrow in arrows if on_loop else ():
            arrow.redraw()


def _record(host: Host, card: str, by: Actor, agent_id: str, kind: str, reason: str) -> None:
    agent = host.board.agents.get(agent_id)
    name = agent.name if agent else ""
    host.journal.record(Entry(host.board.services.now(), agent_id, name, card, kind, reason, data={"actor": by}))


def _checked(method: Any, arguments: Json, injected: Json) -> Json:
    """The arguments as the method's annotations want them. What is injected is passed as it is, and not copied."""
    parameters = [
        one for one in inspect.signature(method, eval_str=True).parameters.values() if one.name not in injected
    ]
    fields: Any = {
        one.name: (
            Any if one.annotation is one.empty else one.annotation,
            ... if one.default is one.empty else one.default,
        )
        for one in parameters
    }
    try:
        return dict(create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)(**arguments)) | injected
    except ValidationError as error:
        raise Refused("; ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors())) from None
