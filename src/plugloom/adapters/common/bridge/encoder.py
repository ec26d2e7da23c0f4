"""The answers that every bridge understands."""

from plugloom.adapters.common.encoder import Encoder, replacement
from plugloom.adapters.common.records import Json
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.effects import Approve, Ask, Block, Replace, Rewrite, Tell


def text(event: ev.Event, decision: Decision) -> Json:
    return {"text": decision.text}


def block(event: ev.Event, decision: Decision) -> Json:
    return {"block": decision.block}


def ask(event: ev.Event, decision: Decision) -> Json:
    return {"ask": decision.ask}


def approve(event: ev.Event, decision: Decision) -> Json:
    return {"approve": True}


def replace(event: ev.ToolFinished, decision: Decision) -> Json:
    return {"replacement": replacement(event, decision)}


def bridge_encoder(tools: ToolNames) -> Encoder:
    def rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
        return {"changes": tools.changes(event.call, decision.rewrite), "approve": decision.approve}

    return Encoder(
        {
            (ev.Prompted, Tell): text,
            (ev.Prompted, Block): block,
            (ev.ToolCalled, Block): block,
            (ev.ToolCalled, Ask): ask,
            (ev.ToolCalled, Rewrite): rewrite,
            (ev.PermissionAsked, Approve): approve,
            (ev.PermissionAsked, Block): block,
            (ev.ToolFinished, Tell): text,
            (ev.ToolFinished, Replace): replace,
            (ev.TurnEnded, Block): block,
        }
    )
