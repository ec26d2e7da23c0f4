"""Routes about one agent and its arrows."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from plugloom.host import untrusted
from plugloom.host.secret_options import forget_unused
from plugloom.model.errors import NotFound, Refused
from plugloom.runtime import surface

from . import shapes
from .board import Drawn
from .cancelling import unless_hung_up
from .deps import ActorDep, HostDep
from .rights import open_to_agents
from .shapes import AgentReply, ArrowReply

router = APIRouter(prefix="/v1/agents", tags=["agents"])


class Press(BaseModel):
    button: str


class Restart(BaseModel):
    now: bool = False
    provider: str | None = None
    model: str | None = None


@router.get("")
async def agents(host: HostDep) -> list[AgentReply]:
    """Every agent, with the state and the views of each of its arrows."""
    return shapes.agents(host)


@router.get("/{agent}")
async def one_agent(host: HostDep, agent: str) -> AgentReply:
    """One agent, by name or id."""
    return shapes.agent(host, host.board.agent(agent))


@router.delete("/{agent}")
async def forget(host: HostDep, agent: str) -> None:
    """Take an ended agent off the board."""
    name = host.board.agent(agent).name
    host.launches.forget(host.board.agent(agent))
    for earlier in [one for one in host.board.agents.values() if one.name == name and one.status == "ended"]:
        host.launches.forget(earlier)


@router.put("/{agent}/arrows/{card}")
@open_to_agents
async def draw(host: HostDep, by: ActorDep, agent: str, card: str, drawn: Drawn) -> ArrowReply:
    """Draw an arrow, or change its options. It counts from the agent's next event."""
    found = host.board.agent(agent)
    if by == "agent":
        untrusted.check_agents_arrow(found, host.board.usable(card), drawn.options)
        if card in found.arrows:
            return shapes.arrow(found.arrows[card])  # drawing it again would restart its plugin
    if drawn.by_agent and host.board.usable(card).approves:
        raise Refused(f"Only you can switch {card} on: run `plugloom on {card} {found.name}` in a terminal.")
    return shapes.arrow(await host.draw(found, card, drawn.options, by, drawn.cwd))


@router.delete("/{agent}/arrows/{card}")
async def remove(host: HostDep, by: ActorDep, agent: str, card: str) -> ArrowReply | None:
    """Remove an arrow. One that a launch flag keeps in effect is returned, as `needs restart`."""
    found = host.board.agent(agent)
    if card not in found.arrows:
        raise NotFound(f"{found.name} has no arrow to {host.board.card(card).name}.")
    arrow = found.arrows[card]
    await host.board.remove(arrow, by=by)
    await forget_unused(host.store, arrow.options)
    await found.link.settle()
    return shapes.arrow(found.arrows[card]) if card in found.arrows else None


@router.post("/{agent}/press")
async def press(host: HostDep, agent: str, press: Press) -> None:
    """Press a button of one of the agent's views."""
    await surface.press(host.board, host.board.agent(agent), press.button)


@router.post("/{agent}/restart")
async def restart(host: HostDep, agent: str, order: Restart, request: Request) -> None:
    """Start the CLI again on the same conversation, once the turn has ended. Hanging up calls it off."""
    work = host.restarts.restart(host.launches.find(agent), now=order.now, provider=order.provider, model=order.model)
    await unless_hung_up(work, request.receive)


@router.post("/{agent}/end")
async def end(host: HostDep, agent: str) -> None:
    """End an agent's CLI, even in the middle of a turn. Its conversation can be resumed."""
    await host.launches.stop(host.launches.find(agent))
