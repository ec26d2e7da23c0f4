"""Routes about cards."""

import asyncio
import inspect
from typing import Any

from fastapi import APIRouter
from pydantic import ConfigDict, ValidationError, create_model

from plugloom.host.callers import OnlyThePerson
from plugloom.model.errors import NotFound, Refused
from plugloom.model.text import suggest
from plugloom.runtime import guard, surface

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
    offered = {"shared": found.shared.touch(), "arrows": [arrow.plugin for arrow in arrows if arrow.plugin]}
    injected = {name: value for name, value in offered.items() if name in inspect.signature(method).parameters}
    try:
        given = _checked(method, arguments or {}, injected)
        if inspect.iscoroutinefunction(method):
            async with asyncio.timeout(guard.AWAIT_DEADLINE if injected else None):
                return await guard.stepwise(method(**given), guard.run)
        if injected:
            return guard.run(lambda: method(**given))
        return await asyncio.to_thread(method, **given)
    except (Refused, asyncio.CancelledError):
        raise
    except BaseException as error:
        raise Refused(f"{card}: {name} failed. {guard.describe(error)[0]}") from None
    finally:
        if injected and found.shared.commit():
            host.board.services.save_shared(card, found.shared.saved)
        for arrow in arrows if injected else ():
            arrow.redraw()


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
