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
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}

PLANNED = {"added": "restore", "changed": "change", "deleted": "delete", "renamed": "rename"}
"""What an undo would do to a file, by the kind of its diff."""


def style_of_diff(line: str) -> str:
    return _DIFF_STYLES.get(line[:1], "")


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


def asker_of(item: Mapping[str, Any]) -> str:
    """Who has put an item into the inbox."""
    return " › ".join(filter(None, [item["agent"], item["subagent"], item["card"]]))


def place_of(item: Mapping[str, Any]) -> str:
    return " · ".join(filter(None, [item["folder"], item["branch"]]))


def summary_of(item: Mapping[str, Any]) -> str:
    """An item's one line, unless its questions or its detail say the same."""
    if item["questions"] or item["form"] == "command" or item["detail"].startswith(item["text"]):
        return ""
    return str(item["text"])


def detail_of(item: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The lines of an item's detail, each with its style."""
    if not item["detail"]:
        return []
    lines = item["detail"].split("\n")
    if item["form"] == "diff":
        return [(line, style_of_diff(line)) for line in lines]
    return [(line, "") for line in lines]
