"""The person's own hooks, in the form that several CLIs share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from plugloom.adapters.common.files import Layers, items, section, strings
from plugloom.model.events import Event, PermissionAsked, Prompted, Started, ToolCalled, ToolFinished, TurnEnded
from plugloom.runtime.link import OwnHook

_EVENTS: dict[type[Event], tuple[str, ...]] = {
    Started: ("sessionstart",),
    Prompted: ("userpromptsubmit", "userpromptsubmitted", "beforeagent", "beforesubmitprompt"),
    ToolCalled: ("pretooluse", "beforetool", "beforeshellexecution"),
    PermissionAsked: ("permissionrequest",),
    ToolFinished: ("posttooluse", "posttoolusefailure", "aftertool", "aftershellexecution"),
    TurnEnded: ("stop", "agentstop", "afteragent"),
}


def hooks_in(table: Mapping[str, Any], source: str, shell: Iterable[str] = ("Bash",)) -> Iterator[OwnHook]:
    """The hooks in a `hooks` object, with or without groups. `shell` holds the CLI's names for its shell tool."""
    for name, groups in table.items():
        event = next((event for event, names in _EVENTS.items() if name.lower() in names), None)
        for group in map(section, groups if isinstance(groups, list) else ()):
            around_tools = event in (ToolCalled, PermissionAsked, ToolFinished)
            sees_shell = around_tools and any(_takes(group.get("matcher"), tool) for tool in shell)
            for hook in map(section, items(group.get("hooks", group))):
                what = hook.get("command") or hook.get("bash") or hook.get("url") or hook.get("type", "")
                yield OwnHook(event, " ".join([str(what), *strings(hook.get("args"))]), source, sees_shell)


def hooks_in_layers(layers: Layers, shell: Iterable[str] = ("Bash",)) -> list[OwnHook]:
    return [hook for source, data in layers.items() for hook in hooks_in(section(data, "hooks"), source, shell)]


def _takes(matcher: object, tool: str) -> bool:
    try:
        return not isinstance(matcher, str) or bool(re.search(matcher, tool))
    except re.error:
        return True  # "*", or a pattern that only JavaScript reads
