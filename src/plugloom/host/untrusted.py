"""The arrows that an agent or a project's file may draw. Both may tighten, and neither may loosen."""

from collections.abc import Mapping
from typing import Any

from plugloom.model.capabilities import Capability
from plugloom.model.errors import Refused
from plugloom.runtime import options
from plugloom.runtime.agent import Agent
from plugloom.runtime.card import Card

from .callers import OnlyThePerson


def is_harmless(card: Card) -> bool:
    """Whether it neither approves nor adds tools."""
    asked_for = (*card.plugin.needs, *card.plugin.wants) if card.plugin else ()
    return card.kind == "plugin" and not card.approves and Capability.TOOLS not in asked_for


def reserved_options(card: Card, settled: Mapping[str, Any]) -> list[str]:
    """Those that could name a file, a command or a server, or make the card deaf to the person's own rules."""
    schema = options.schema(card)

    def is_reserved(name: str) -> bool:
        field = schema["properties"][name]
        if name == "events" or field.get("person_only"):
            return bool(settled[name] != field.get("default"))
        return not all(map(_is_plain, options.alternatives(field, schema)))

    return list(filter(is_reserved, settled))


def check_agents_arrow(agent: Agent, card: Card, given: Mapping[str, Any]) -> None:
    """Raise unless an agent may draw this arrow. `agent` is the one that gets it."""
    if not is_harmless(card):
        raise OnlyThePerson(f"switch {card.name} on")
    earlier = agent.arrows.get(card.name)
    if earlier and options.settle(card, given, earlier=earlier.options) != earlier.options:
        raise OnlyThePerson(f"change the options of {card.name}")
    if not earlier and (reserved := reserved_options(card, options.settle(card, given))):
        raise OnlyThePerson(f"set the option {reserved[0]} of {card.name}")


def projects_options(card: Card, given: object) -> tuple[dict[str, Any], list[str]]:
    """The options that a project's file may give a card, and the names of those that it may not."""
    if not is_harmless(card) or (card.plugin and card.plugin.sends_conversation):
        raise Refused(f"A project folder cannot switch {card.name} on. You can, as a default for this project.")
    if not isinstance(given, dict):
        raise Refused(f"{card.name} takes an object of options, such as {{}}.")
    settled = options.settle(card, given)
    reserved = reserved_options(card, settled)
    return {name: value for name, value in settled.items() if name not in reserved}, reserved


def _is_plain(form: Mapping[str, Any]) -> bool:
    """A switch, a number, a choice, or a list of them."""
    if form.get("type") == "array":
        return _is_plain(form.get("items", {}))
    return "enum" in form or "const" in form or form.get("type") in ("boolean", "integer", "number", "null")
