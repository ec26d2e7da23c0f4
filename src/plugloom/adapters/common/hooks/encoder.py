"""What a hook prints, in Claude Code's dialect."""

from typing import Any

from plugloom.adapters.common.encoder import Encoder
from plugloom.adapters.common.records import Json
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.effects import Approve, Block, Rewrite, Tell


def specific(**fields: Any) -> Json:
    """The part of a reply that depends on the event. The link adds the event's name."""
    return {"hookSpecificOutput": fields}


def context(event: ev.Event, decision: Decision) -> Json:
    return specific(additionalContext=decision.text)


def block(event: ev.Event, decision: Decision) -> Json:
    return {"decision": "block", "reason": decision.block}


def deny(event: ev.Event, decision: Decision) -> Json:
    return specific(permissionDecision="deny", permissionDecisionReason=decision.block)


def ask(event: ev.Event, decision: Decision) -> Json:
    return specific(permissionDecision="ask", permissionDecisionReason=decision.ask)


def answer_yes(event: ev.Event, decision: Decision) -> Json:
    return specific(decision={"behavior": "allow"})


def answer_no(event: ev.Event, decision: Decision) -> Json:
    return specific(decision={"behavior": "deny", "message": decision.block})


def claude_style(tools: ToolNames) -> Encoder:
    def rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
        return specific(permissionDecision="allow", updatedInput=tools.whole_input(event.call, decision.rewrite))

    return Encoder(
        {
            (ev.Prompted, Tell): context,
            (ev.Prompted, Block): block,
            (ev.ToolCalled, Block): deny,
            (ev.ToolCalled, Rewrite): rewrite,
            (ev.PermissionAsked, Approve): answer_yes,
            (ev.PermissionAsked, Block): answer_no,
            (ev.ToolFinished, Tell): context,
            (ev.TurnEnded, Block): block,
        }
    )
