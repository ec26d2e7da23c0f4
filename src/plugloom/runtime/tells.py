"""Text on its way to the model. It goes on record when the CLI takes it, and not before."""

from typing import TYPE_CHECKING

from plugloom.model.effects import Block, Effect, Tell
from plugloom.model.events import Event
from plugloom.model.text import estimate_tokens

from .agent import Agent, Pending
from .arrow import Arrow
from .services import Entry

if TYPE_CHECKING:
    from .board import Board

MAX_PENDING = 100
_CUT = "\n[cut to fit]"


def cost(effect: Effect) -> int:
    """The tokens that an effect adds to the prompt, as an estimate."""
    return estimate_tokens(effect.text if isinstance(effect, Tell) else effect.reason * isinstance(effect, Block))


def queue(arrow: Arrow, pending: Pending) -> None:
    waiting = arrow.agent.pending
    if any((old.card, old.text, old.subagent) == (pending.card, pending.text, pending.subagent) for old in waiting):
        return
    if sum(old.card == pending.card for old in waiting) >= MAX_PENDING:
        arrow.record("refused", f"tell: {MAX_PENDING} of this card's texts are waiting already", pending.ms)
    else:
        waiting.append(pending)


def deliver(board: "Board", agent: Agent, event: Event) -> list[str]:
    """The texts for this event's reader that fit the CLI's limit. The others wait for the next event."""
    texts: list[str] = []
    left: list[Pending] = []
    room, lasting = agent.link.tell_limit, False
    call = getattr(event, "call", None)
    about = {"on": call.summary, "call": call.id} if call else {"on": event.handler}
    for pending in agent.pending:
        text = pending.text.encode(errors="replace").decode()
        if pending.subagent != event.subagent or (texts and len(text) > room):
            left.append(pending)
            continue
        if len(text) > room:
            text = text[: room - len(_CUT)] + _CUT
        texts.append(text)
        room -= len(text) + 2
        lasting |= pending.lasting
        where = (board.services.now(), agent.id, agent.name, pending.card)
        data = {**about, "text": text[:300]}
        board.services.record(Entry(*where, "tell", pending.reason, pending.ms, estimate_tokens(text), data))
    agent.pending[:] = left
    if lasting:
        board.changed(agent, save=True)
    return texts


def put_in_system_prompt(arrow: Arrow, tell: Tell, ms: float) -> None:
    if tell in arrow.system:
        return
    if sum(len(kept.text) for kept in [*arrow.system, tell]) > arrow.agent.link.tell_limit:
        arrow.record("refused", "tell: this card's share of the system prompt is full", ms)
    else:
        arrow.system[tell] = None
        arrow.record("tell", tell.reason, ms, cost(tell), {"on": tell.where, "text": tell.text[:300]})


def system_prompt(agent: Agent) -> tuple[str, str]:
    """What goes before and after the CLI's own system prompt."""
    kept = [tell for arrow in agent.arrows.values() if arrow.system and arrow.active for tell in arrow.system]
    if not kept:
        return "", ""
    start, end = ("\n\n".join(t.text for t in kept if t.where == where) for where in ("system_start", "system_end"))
    return start, end
