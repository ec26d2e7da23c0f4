"""Keep an agent's facts up to date from its events."""

import secrets
from dataclasses import replace

from plugloom.model.events import (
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

from .agent import Agent, PastCall, Status, Subagent

KEPT_SUBAGENTS = 200
KEPT_RESULT = 20_000
_OF_A_TOOL = (ToolCalled, ToolFinished)


def track(agent: Agent, event: Event, now: float) -> None:
    if isinstance(event, ToolCalled):
        agent.recent.append(PastCall(now, event))
    if event.subagent is not None:
        _track_subagent(agent, event.subagent, event, now)
    elif isinstance(event, _OF_A_TOOL):
        _resume(agent)
    else:
        _track_main(agent, event, now)


def keep_result(past: PastCall, event: ToolFinished) -> None:
    """Without what may hold a whole file."""
    if len(event.text) > KEPT_RESULT:
        event = replace(event, text=event.text[:KEPT_RESULT], data=None)
    elif event.data is not None and event.call.tool != "Bash" and event.call.path:
        event = replace(event, data=None)
    past.finished = event


def track_block(agent: Agent, event: Event, before: Status) -> None:
    """A `Block` undoes the end of a turn, or the start of one."""
    if isinstance(event, TurnEnded):
        agent.in_turn, agent.status, agent.sent_back = True, "working", agent.sent_back + 1
    elif isinstance(event, Prompted) and before == "idle":
        agent.in_turn, agent.status = False, "idle"


def await_person(agent: Agent, event: PermissionAsked) -> None:
    """No plugin answered, so a dialog is showing."""
    agent.status = "waiting"
    if event.subagent in agent.subagents:
        agent.subagents[event.subagent].status = "waiting"


def _track_main(agent: Agent, event: Event, now: float) -> None:
    match event:
        case Stepped():
            _begin_turn(agent)
            agent.step += 1
            agent.steps += 1
            agent.model = event.model or agent.model
        case Prompted():
            _begin_turn(agent)
        case TurnEnded():
            agent.in_turn = False
            _resume(agent)
        case Started():
            if event.source == "clear" or (event.session or agent.session) != agent.session:
                _forget(agent)
            if event.source == "clear":
                agent.pending.clear()
            agent.session = event.session or agent.session
        case Compacted():
            _forget(agent)
        case Ended():
            agent.status, agent.in_turn, agent.ended = "ended", False, now


def _track_subagent(agent: Agent, name: str, event: Event, now: float) -> None:
    sub = agent.subagents.get(name)
    if sub is None:  # its start may come late, or have come while the host was away
        sub = agent.subagents[name] = Subagent(name, "", "", started=now, active=now)
        for old in [old for old in agent.subagents.values() if old.ended is not None][:-KEPT_SUBAGENTS]:
            del agent.subagents[old.id]
    sub.active = now
    if sub.status == "waiting":
        sub.status = "running"
    match event:
        case SubagentStarted():
            sub.description, sub.kind = event.description or sub.description, event.kind or sub.kind
            sub.status, sub.ended, sub.reason = "running", None, ""
        case Stepped():
            sub.steps += 1
            if event.usage:
                sub.tokens = (sub.tokens or 0) + event.usage.total
        case ToolCalled(call=call):
            same = sub.call is not None and (sub.call.tool, sub.call.args) == (call.tool, call.args)
            sub.call, sub.tools, sub.repeats = call, sub.tools + 1, sub.repeats + 1 if same else 1
        case Compacted():
            sub.compactions += 1
        case SubagentEnded():
            sub.status, sub.reason, sub.ended, sub.call = event.outcome, event.reason, now, None
            agent.pending[:] = [pending for pending in agent.pending if pending.subagent != name]
    if agent.status == "waiting" or isinstance(event, SubagentStarted | SubagentEnded):
        _resume(agent)


def _begin_turn(agent: Agent) -> None:
    if not agent.in_turn:
        agent.in_turn, agent.turn, agent.step, agent.sent_back = True, agent.turn + 1, 0, 0
    _resume(agent)


def _resume(agent: Agent) -> None:
    """Something moved, so work the status out afresh. A link that knows better sets it after this."""
    if agent.status != "ended":
        running = [sub.status for sub in agent.subagents.values() if sub.ended is None] if agent.subagents else ()
        agent.status = "waiting" if "waiting" in running else "working" if agent.in_turn or running else "idle"


def _forget(agent: Agent) -> None:
    agent.context = secrets.token_hex(4)
    for arrow in agent.arrows.values():
        arrow.system.clear()
