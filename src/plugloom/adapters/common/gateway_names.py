"""The names of the gateway's tools: as they are listed to a CLI, and as plugins see a call to them."""

import re
from dataclasses import replace
from hashlib import sha256

from plugloom.model.events import Event, PermissionAsked, ToolCall, ToolCalled, ToolFinished

from .files import section
from .records import raw_of

SERVER = "plugloom"
"""The server's name in every CLI."""
LONGEST_NAME = 48
"""The strictest CLI takes 63 characters, with `mcp__plugloom__` among them."""
LIST, CALL = "list_tools", "call_tool"

_CALLED = re.compile(rf"(?:mcp__{SERVER}__|mcp_{SERVER}_|{SERVER}[_-])(?P<name>{CALL}|{LIST}|[\w-]+__[\w-]+)")
_altered: dict[str, str] = {}
"""`<card>__<tool>` for each name that had to be changed to fit."""


def listed_name(card: str, name: str) -> str:
    """What a card's tool or prompt is listed as. It depends on nothing else, so an "Always allow" stays with it."""
    whole = f"{card}__{name}"
    fitting = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if fitting == whole and len(whole) <= LONGEST_NAME:
        return whole
    short = f"{fitting[: min(len(card), 16)].rstrip('_') or 'card'}__{fitting[len(card) + 2 :]}"[: LONGEST_NAME - 9]
    listed = f"{short}_{sha256(whole.encode(errors='replace')).hexdigest()[:8]}"
    _altered[listed] = whole
    return listed


def plain_call(call: ToolCall) -> ToolCall:
    """A call to the gateway as `mcp__<card>__<tool>`, whatever the CLI's spelling. Any other comes back as it is."""
    found = _CALLED.fullmatch(call.tool)
    if found is None:
        return call
    name, args = found["name"], call.args
    if name == CALL and "__" in str(args.get("tool")):
        name, args = str(args["tool"]), section(args, "arguments")
    elif name in (LIST, CALL):
        name = f"{SERVER}__{name}"
    return replace(call, tool=f"mcp__{_altered.get(name, name)}", args=args, raw=raw_of(call))


def with_plain_call(event: Event) -> Event:
    """Plugins see a call to the gateway under one name."""
    if isinstance(event, ToolCalled | PermissionAsked | ToolFinished):
        return replace(event, call=plain_call(event.call))
    return event


def is_through_gateway(call: ToolCall) -> bool:
    """Whether this plain call goes to a card, and not to a server of the CLI's own with the same name."""
    return bool(call.raw and _CALLED.fullmatch(str(call.raw["tool"])))


def is_wrapped(call: ToolCall) -> bool:
    """Whether the CLI has the input of this plain call in the `arguments` of `call_tool`."""
    as_called = _CALLED.fullmatch(str(section(call.raw).get("tool")))
    return as_called is not None and as_called["name"] == CALL and not call.tool.endswith(f"{SERVER}__{CALL}")
