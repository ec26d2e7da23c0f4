"""Keep an agent's facts, calls and dialogs up to date. Nothing else changes them."""

import logging
from dataclasses import replace

from plugloom.model import facts
from plugloom.model.call import Call
from plugloom.model.decide import Decision
from plugloom.model.entry import Line, call_of, describe_event
from plugloom.model.events import (
    Compacted,
    Event,
    FilesChanged,
    Noted,
    PermissionAsked,
    Started,
    Stepped,
    SubagentEnded,
    TokensUsed,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Usage,
)

from . import suite, tells
from .agent import Agent
from .board import Board

_log = logging.getLogger("plugloom")


def track(board: Board, agent: Agent, event: Event) -> Event:
    """Take an event in, and return it as plugins are to see it. A `Noted` or a `DialogClosed` needs no more."""
    status, context, private = agent.status, agent.context, agent.private
    event = _follow_call(agent, event, board.services.now())
    event = _follow_asks(agent, event)
    event = _follow_tokens(agent, event)
    verdict = agent.tests.verdict
    agent.tests = suite.follow(agent, event)
    facts.update(agent, event, board.services.now())
    agent.dialogs.close_after(event)
    _update_status(agent, event)
    tells.drop_unreadable(agent, event)
    if agent.context != context:
        for arrow in agent.arrows.values():
            arrow.system.clear()
    if agent.private != private or (isinstance(event, Noted) and event.root):
        board.rewire(agent)
    _put_on_record(board, agent, event)
    redraw = agent.status != status or agent.tests.verdict != verdict or isinstance(event, Noted)
    board.changed(agent, save=isinstance(event, Started | Compacted), redraw=redraw)
    return event


def track_delivery(
    board: Board, agent: Agent, event: Event, decision: Decision, was_in_turn: bool, *, waited: bool
) -> None:
    """What the CLI has been told changes the facts too."""
    status = agent.status
    board.files.after(agent, event, decision)
    if isinstance(event, ToolCalled) and (call := agent.find_call(event.call.id)):
        call.rewrite, call.asked = decision.rewrite, decision.ask or ""
    if isinstance(event, ToolCalled) and decision.ask is not None:
        agent.put_to_person[event.call.id] = event.subagent
        board.changed(agent, save=True)  # the next host must not let a card approve it either
    if decision.block is not None:
        facts.undo(agent, event, was_in_turn)
        facts.update_status(agent, agent.dialogs.askers())
    elif isinstance(event, PermissionAsked) and not decision.approve and not agent.is_called_off(event.call.id):
        agent.dialogs.open(event, board.services.now(), put_to=agent.arrows.values() if waited else ())
        facts.update_status(agent, agent.dialogs.askers())
        board.refresh(agent)
    board.changed(agent, redraw=agent.status != status)


def _follow_call(agent: Agent, event: Event, now: float) -> Event:
    if isinstance(event, ToolCalled):
        agent.calls.append(Call.begin(event, now))
    elif isinstance(event, PermissionAsked | ToolFinished) and (call := agent.find_call(event.call.id)):
        if call.called and call.rewrite is not None:
            event = replace(event, call=call.called.call)  # plugins judge the call as the model wrote it
        if isinstance(event, ToolFinished):
            call.finish(event)
    elif _is_stop(event):  # a slow plugin may still be at one of these, and then no dialog follows its answer
        for call in agent.calls:
            call.called_off |= call.subagent == event.subagent and call.finished is None
    return event


def _is_stop(event: Event) -> bool:
    if isinstance(event, TurnEnded):
        return event.reason == "interrupted"
    return isinstance(event, SubagentEnded) and event.outcome == "stopped"


def _follow_asks(agent: Agent, event: Event) -> Event:
    """Mark the dialog that an `Ask` has brought up. One whose call is not known may be that one."""
    asked = agent.put_to_person
    if isinstance(event, ToolFinished):
        asked.pop(event.call.id, None)
    elif isinstance(event, TurnEnded | SubagentEnded):
        agent.put_to_person = {call: whose for call, whose in asked.items() if whose != event.subagent}
    elif isinstance(event, PermissionAsked):
        call = agent.find_call(event.call.id)
        if event.call.id in asked or (call is None and event.subagent in asked.values()):
            return replace(event, ruled=True, forced=(call and call.asked) or "A card has put a call to you.")
    return event


def _follow_tokens(agent: Agent, event: Event) -> Event:
    counted = agent.tokens_since_step
    if isinstance(event, Stepped):
        return replace(event, usage=counted.pop(event.subagent, None))
    if isinstance(event, TokensUsed):
        counted[event.subagent] = counted.get(event.subagent, Usage()) + event.usage
    return event


def _update_status(agent: Agent, event: Event) -> None:
    if isinstance(event, Noted):
        if event.status:
            facts.update_status(agent, agent.dialogs.askers())
        if event.status and event.subagent is None and agent.status != "ended":
            agent.status = event.status
    elif not isinstance(event, Started | Compacted | TokensUsed | FilesChanged):  # these say nothing of who is at work
        facts.update_status(agent, agent.dialogs.askers())


def _put_on_record(board: Board, agent: Agent, event: Event) -> None:
    if isinstance(event, ToolCalled) and _log.isEnabledFor(logging.DEBUG):
        _log.debug("%s %s %s: %s", agent.name, event.handler, event.verdict, event.call.summary)
    if reason := describe_event(event):
        call = call_of(event)
        data = {"call": call.id} if call and call.id else None
        _log.debug("%s %s %s", agent.name, event.handler, reason)
        board.record(agent, Line("", event.handler, reason, data=data))
