"""What the command line and `top` both say of the control API's replies."""

from collections.abc import Mapping
from typing import Any

_KIND_STYLES = {
    "block": "red",
    "fault": "red",
    "warning": "red",
    "dialog": "yellow",
    "approve": "yellow",
    "refused": "yellow",
}


def style_of_kind(entry: Mapping[str, Any]) -> str:
    """What a card did stands out from the events around it."""
    return _KIND_STYLES.get(entry["kind"], "bold" if entry["card"] else "dim")


def cost_of(entry: Mapping[str, Any]) -> list[str]:
    """The time and the tokens of an entry in the journal, where it has them."""
    cost = []
    if entry["ms"] is not None:
        cost.append(f"{entry['ms']:.1f} ms")
    if entry["tokens"]:
        cost.append(f"~{entry['tokens']} tokens")
    return cost


def facts_of(call: Mapping[str, Any]) -> str:
    """What `why` puts in brackets after a tool call."""
    facts = [call["status"] or "no result"]
    if call["verdict"] != "unknown":
        facts.append(f"the CLI's verdict: {call['verdict']}")
    if call["subagent"]:
        facts.append("in a subagent")
    return ", ".join(facts)
