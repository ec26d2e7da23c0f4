"""What the host has a CLI do, apart from answering its events. Each action is sent once, and its result recorded."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

from plugloom.model.actor import Actor
from plugloom.model.capabilities import Capability
from plugloom.model.entry import Line
from plugloom.model.facts import Facts

from .link import Answer, Link, Unavailable

Kind = Literal["fill", "ask", "say", "interrupt"]

_NEEDS = {"fill": Capability.FILL, "ask": Capability.ASK, "say": Capability.PROMPT, "interrupt": Capability.INTERRUPT}


@dataclass(frozen=True)
class Action:
    kind: Kind
    text: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(6))


@dataclass
class Done:
    action: Action
    refusal: str | None = None
    answer: Answer | None = None
    """To a side question."""

    def line(self, card: str, by: Actor | None = None) -> Line:
        """For the journal, which keeps no text of a prompt or an answer."""
        kind, data = self.action.kind, {"action": self.action.id}
        if by:
            data["actor"] = by
        if self.refusal is not None:
            return Line(card, "refused", f"{kind}: {self.refusal}", data=data)
        if self.answer and self.answer.usage:
            usage = self.answer.usage
            tokens = {"input_tokens": usage.input, "output_tokens": usage.output, "cache_read": usage.cache_read}
            return Line(card, kind, "a side question", data={**data, "model": self.answer.model, **tokens})
        if kind == "interrupt":
            return Line(card, kind, data=data)
        return Line(card, kind, f"{len(self.action.text)} characters", data=data)


async def perform(facts: Facts, link: Link, action: Action) -> Done:
    """An action that fails is not tried again, as it may have reached the CLI all the same."""
    if refusal := _unmet_precondition(facts, link, action):
        return Done(action, refusal)
    try:
        if action.kind == "ask":
            return Done(action, answer=await link.ask(action.text))
        if action.kind == "say":
            await link.say(action.text)
        elif action.kind == "interrupt":
            await link.interrupt()
        elif not await link.fill(action.text):
            return Done(action, "The CLI did not take it.")
    except Unavailable as error:
        return Done(action, str(error))
    return Done(action)


def lacking(facts: Facts, link: Link, kind: Kind) -> str | None:
    """Why this agent cannot take an action of this kind, whatever it is doing."""
    if facts.status == "ended":
        return f"{facts.name} has ended."
    if not link.can(_NEEDS[kind]):
        return link.support(_NEEDS[kind]).note
    return None


def _unmet_precondition(facts: Facts, link: Link, action: Action) -> str | None:
    if reason := lacking(facts, link, action.kind):
        return reason
    if action.kind == "interrupt" and not facts.in_turn:
        return f"{facts.name} is not in a turn."
    if action.kind == "fill" and facts.status == "waiting":
        return "A dialog is showing, and would take the keys."
    if action.kind == "ask" and facts.private:
        return facts.private
    return None
