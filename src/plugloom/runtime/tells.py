"""Text on its way to the model. It goes on record when the CLI takes it, and not before."""

from collections.abc import Sequence
from dataclasses import replace

from plugloom.model.capabilities import Capability
from plugloom.model.decide import Proposal
from plugloom.model.effects import Tell
from plugloom.model.entry import Line, subject_of
from plugloom.model.events import Event, Started, SubagentEnded
from plugloom.model.text import estimate_tokens, excerpt

from .agent import Agent, Arrow
from .board import Board
from .services import Pending

MAX_PENDING = 100
_CUT = "\n[cut to fit]"


def keep(board: Board, agent: Agent, event: Event, proposals: Sequence[Proposal]) -> None:
    """Put each `Tell` into the system prompt, or into the queue for the next event that can carry it."""
    for card, tell, ms, _ in proposals:
        if not (isinstance(tell, Tell) and tell.text.strip()):
            continue
        if tell.where != "next" and event.subagent is None and agent.can(Capability.SYSTEM_PROMPT):
            _put_in_system_prompt(board, agent.arrows[card], tell, ms)
        else:
            reader = None if isinstance(event, SubagentEnded) else event.subagent
            _queue(board, agent, Pending(card, tell.text, tell.reason, reader, ms))


def take(agent: Agent, event: Event) -> list[Pending]:
    """The texts for this event's reader that fit the CLI's limit. The others wait for the next event."""
    taken: list[Pending] = []
    room = agent.link.tell_limit
    for pending in list(agent.pending):
        text = pending.text.encode(errors="replace").decode()
        if pending.subagent != event.subagent or (taken and len(text) > room):
            continue
        if len(text) > room:
            text = text[: room - len(_CUT)] + _CUT
        agent.pending.remove(pending)
        taken.append(replace(pending, text=text))
        room -= len(text) + 2
    return taken


def line_of(told: Pending, event: Event) -> Line:
    data = subject_of(event) | {"text": excerpt(told.text, 300)}
    return Line(told.card, "tell", told.reason, told.ms, estimate_tokens(told.text), data)


def drop_unreadable(agent: Agent, event: Event) -> None:
    """Forget the texts whose reader this event has taken away."""
    if isinstance(event, Started) and event.source == "clear":
        agent.pending.clear()
    elif isinstance(event, SubagentEnded):
        agent.pending[:] = [pending for pending in agent.pending if pending.subagent != event.subagent]


def system_prompt(agent: Agent) -> tuple[str, str]:
    """What goes before and after the CLI's own system prompt."""
    kept = [tell for arrow in agent.arrows.values() if arrow.active for tell in arrow.system]
    start = [tell.text for tell in kept if tell.where == "system_start"]
    end = [tell.text for tell in kept if tell.where == "system_end"]
    return "\n\n".join(start), "\n\n".join(end)


def _queue(board: Board, agent: Agent, pending: Pending) -> None:
    of_card = [old for old in agent.pending if old.card == pending.card]
    if any((old.text, old.subagent) == (pending.text, pending.subagent) for old in of_card):
        return
    if len(of_card) >= MAX_PENDING:
        refusal = f"tell: {MAX_PENDING} of this card's texts are waiting already"
        board.record(agent, Line(pending.card, "refused", refusal, pending.ms))
    else:
        agent.pending.append(pending)


def _put_in_system_prompt(board: Board, arrow: Arrow, tell: Tell, ms: float) -> None:
    if tell in arrow.system:
        return
    card = arrow.card.name
    if sum(len(kept.text) for kept in [*arrow.system, tell]) > arrow.agent.link.tell_limit:
        board.record(arrow.agent, Line(card, "refused", "tell: this card's share of the system prompt is full", ms))
        return
    arrow.system.append(tell)
    data = {"on": tell.where, "text": excerpt(tell.text, 300)}
    board.record(arrow.agent, Line(card, "tell", tell.reason, ms, estimate_tokens(tell.text), data))
