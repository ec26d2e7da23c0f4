"""The way of an event: agent facts, then each plugin with an arrow, then the merge and the gate."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace
from inspect import iscoroutine
from typing import TYPE_CHECKING, Any, NamedTuple

from plugloom.model import gate
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Approve, Block, Effect, Outcome, Rewrite, Tell
from plugloom.model.events import (
    EVENTS,
    Compacted,
    Ended,
    Event,
    PermissionAsked,
    Prompted,
    Started,
    Stepped,
    SubagentEnded,
    SubagentStarted,
    ToolCalled,
    ToolFinished,
    TurnEnded,
)

from . import tells
from .agent import Agent, Pending
from .arrow import Arrow
from .services import Entry
from .tracking import await_person, keep_result, track, track_block

if TYPE_CHECKING:
    from .board import Board

MAX_SENT_BACK = 5

_OF_EARLIER_CALL = (ToolFinished, PermissionAsked)
_NEW_CONTEXT = (Started, Compacted)
_JOURNAL_LINES: dict[str, Callable[[Any], str]] = {
    Started.handler: lambda event: event.source,
    Prompted.handler: lambda event: f"{len(event.text)} characters{'' if event.by_person else ', not by the person'}",
    Stepped.handler: lambda event: "",
    ToolCalled.handler: lambda event: "",
    PermissionAsked.handler: lambda event: event.call.summary,
    ToolFinished.handler: lambda event: f"{event.status}: {event.call.summary}",
    SubagentStarted.handler: lambda event: event.description or event.kind or "subagent",
    SubagentEnded.handler: lambda event: event.outcome,
    Compacted.handler: lambda event: event.handler,
    TurnEnded.handler: lambda event: event.reason,
    Ended.handler: lambda event: "the CLI exited",
}
"""What the journal keeps of an event, if anything: never a prompt, an answer or a tool's output."""

_log = logging.getLogger("plugloom")


class _Said(NamedTuple):
    arrow: Arrow
    effect: Effect
    ms: float


def audiences(agent: Agent) -> dict[type[Event], list[Arrow]]:
    active = [arrow for arrow in agent.arrows.values() if arrow.active]
    found = {kind: [arrow for arrow in active if kind in arrow.handlers] for kind in EVENTS}
    found[ToolCalled].sort(key=lambda arrow: arrow.rewrites)  # so that the others judge the call as the model wrote it
    return found


async def dispatch(board: "Board", agent: Agent, event: Event, *, waiting: bool = True) -> Outcome:
    """`waiting` is false if the CLI has gone on without an answer. Text is then kept for later; the rest is void."""
    now, status, kind = board.services.now(), agent.status, type(event)
    if isinstance(event, _OF_EARLIER_CALL) and (past := agent.past(event.call)):
        if past.cleared:
            still_clear = past.called.verdict == "allow" or not agent.planning
            if still_clear and isinstance(event, PermissionAsked) and not event.ruled:
                return Outcome(approve=True)
            event = replace(event, call=past.called.call)
        if isinstance(event, ToolFinished):
            keep_result(past, event)
    track(agent, event, now)
    if reason := _JOURNAL_LINES[event.handler](event):
        board.services.record(Entry(now, agent.id, agent.name, "", event.handler, reason))
    if _log.isEnabledFor(logging.DEBUG):
        called = f"{event.verdict}: {event.call.summary}" if isinstance(event, ToolCalled) else ""
        _log.debug("%s %s %s", agent.name, event.handler, reason or called)

    outcome = Outcome()
    if (arrows := agent.audiences.get(kind)) and (said := await _ask(arrows, event)):
        await _merge(agent, event, said, outcome, waiting)
    if agent.pending and waiting and kind in agent.link.carriers and _reaches_model(event, outcome):
        outcome.tells = tells.deliver(board, agent, event)
    if outcome.block is not None:
        track_block(agent, event, status)
    elif isinstance(event, PermissionAsked) and not outcome.approve:
        await_person(agent, event)
    board.changed(agent, save=kind in _NEW_CONTEXT, redraw=agent.status != status)
    return outcome


async def _ask(arrows: list[Arrow], event: Event) -> list[_Said]:
    said: list[_Said] = []
    for arrow in arrows:
        if not arrow.active:  # it went while an earlier one was awaited
            continue
        began = time.perf_counter()
        for watch in arrow.watches:
            if watch.look(began):
                began = time.perf_counter()  # the look is no cost of this event's effects
        answer = arrow.hear(event)
        if answer and iscoroutine(answer):
            answer = await answer
        arrow.take_stock()
        if answer and arrow.active:
            ms = round((time.perf_counter() - began) * 1000 / len(answer), 3)  # so that the shares add up
            for effect in answer:
                said.append(_Said(arrow, effect, ms))
                if isinstance(effect, Rewrite) and isinstance(event, ToolCalled):
                    event = replace(event, call=replace(event.call, args={**event.call.args, **effect.changes}))
    if len(said) > 1:
        said.sort(key=_place)
    return said


def _place(said: _Said) -> float:
    """Rewrites stay in the order in which they chained; all else goes by arrow order."""
    order = list(said.arrow.agent.arrows.values())
    return math.inf if isinstance(said.effect, Rewrite) or said.arrow not in order else order.index(said.arrow)


async def _merge(agent: Agent, event: Event, said: list[_Said], outcome: Outcome, waiting: bool) -> None:
    late = None if waiting else "the CLI did not wait for an answer"
    for one in said:
        if isinstance(one.effect, Tell):
            _keep(agent, event, one, one.effect)
    blocks = [one.effect.reason for one in said if isinstance(one.effect, Block) and _passes(one, event, late)]
    if blocks:
        outcome.block = "\n".join(blocks)[: agent.link.tell_limit] or "A plugin refused this."
        late = "another effect blocks it"
    if isinstance(event, PermissionAsked):
        approvals = [one for one in said if isinstance(one.effect, Approve)]
        past = agent.past(event.call)
        cwd = past.called.cwd if past else None
        if approvals and (ruling := await agent.link.ruling(event.call, cwd)).objects:
            late = late or ruling.cause
        outcome.approve = any(_passes(one, event, late) for one in approvals)
    if isinstance(event, ToolCalled) and (rewrites := [one for one in said if isinstance(one.effect, Rewrite)]):
        await _rewrite(agent, event, rewrites, outcome, late)


async def _rewrite(agent: Agent, event: ToolCalled, rewrites: list[_Said], outcome: Outcome, late: str | None) -> None:
    args = dict(event.call.args)
    for one in rewrites:
        args.update(getattr(one.effect, "changes", {}))
    if args == event.call.args:
        return
    refusal = late or (None if agent.can(Capability.REWRITE) else agent.link.support(Capability.REWRITE).note)
    if not refusal and (ruling := await agent.link.rewrite_ruling(event, replace(event.call, args=args))).objects:
        refusal = ruling.cause
    if not refusal and gate.refuse_rewrite(event, approved=False) and not gate.refuse_rewrite(event, approved=True):
        asked = PermissionAsked(event.call, subagent=event.subagent)
        answers = await _ask([arrow for arrow in agent.audiences[PermissionAsked] if arrow.granted], asked)
        clear = not any(isinstance(one.effect, Block) for one in answers)
        approved = clear and any(_passes(one, asked, None) for one in answers if isinstance(one.effect, Approve))
    else:
        approved = False
    refusal = refusal or gate.refuse_rewrite(event, approved=approved)
    for one in rewrites:
        _passes(one, event, refusal)
    if not refusal:
        outcome.rewrite, outcome.approve = args, True
        if past := agent.past(event.call):
            past.cleared = True


def _passes(said: _Said, event: Event, refusal: str | None) -> bool:
    """Put a `Block`, `Approve` or `Rewrite` on record, as applied or as refused."""
    arrow, effect, agent = said.arrow, said.effect, said.arrow.agent
    if not refusal and isinstance(effect, Approve) and isinstance(event, PermissionAsked):
        refusal = gate.refuse_approval(event, granted=arrow.granted, planning=agent.planning)
    if not refusal and isinstance(effect, Block):
        refusal = _cannot_block(agent, event)
    kind, call = type(effect).__name__.lower(), getattr(event, "call", None)
    data = {"on": call.summary, "call": call.id} if call else {"on": event.handler}
    if isinstance(effect, Rewrite):
        data["to"] = " ".join(str(value)[:300] for value in effect.changes.values())
    if refusal:
        arrow.record("refused", f"{kind}: {refusal}", said.ms, data=data)
    else:
        arrow.record(kind, effect.reason, said.ms, tells.cost(effect), data)
    if call and (past := agent.past(call)):
        what = f"{kind} to {data['to']}" if "to" in data else f"{kind}: {effect.reason}".removesuffix(": ")
        past.notes.append((arrow.card.name, f"{what} (not applied: {refusal})" if refusal else what))
    return not refusal


def _cannot_block(agent: Agent, event: Event) -> str | None:
    needed = Capability.CONTINUE if isinstance(event, TurnEnded) else Capability.BLOCK
    if not agent.can(needed):
        return agent.link.support(needed).note
    if isinstance(event, TurnEnded) and event.reason != "answer":
        return f"the turn ended as {event.reason}"
    if isinstance(event, TurnEnded) and agent.sent_back >= MAX_SENT_BACK:
        return f"the agent has been sent back {MAX_SENT_BACK} times in this turn"
    return None


def _keep(agent: Agent, event: Event, said: _Said, tell: Tell) -> None:
    if not tell.text.strip():
        return
    if tell.where != "next" and event.subagent is None and agent.can(Capability.SYSTEM_PROMPT):
        tells.put_in_system_prompt(said.arrow, tell, said.ms)
    else:
        reader = None if isinstance(event, SubagentEnded) else event.subagent
        tells.queue(said.arrow, Pending(said.arrow.card.name, tell.text, tell.reason, reader, said.ms))
    if (call := getattr(event, "call", None)) and (past := agent.past(call)):
        past.notes.append((said.arrow.card.name, f"tell: {tell.reason or tell.text[:200]}"))


def _reaches_model(event: Event, outcome: Outcome) -> bool:
    return not (isinstance(event, Prompted) and outcome.block is not None)
