"""The person's own hooks and permission rules, as far as one reading serves several CLIs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from plugloom.adapters.common.files import items, section, strings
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


@dataclass(frozen=True, slots=True)
class Theirs:
    """What the person has set up that has a say on a call."""

    hooks: tuple[OwnHook, ...] = ()
    asks: tuple[str, ...] = ()
    """Patterns of the rules that ask, for `could_match`."""
    others: tuple[str, ...] = ()
    """Patterns of the other rules that a rewrite must not get a command out of, or into."""

    @property
    def watch_shell(self) -> bool:
        """A hook can refuse shell commands."""
        return any(hook.sees_shell and hook.event is not ToolFinished for hook in self.hooks)

    def judges(self, command: str) -> bool:
        """Whether a rule or a hook could treat this command differently from a rewritten one."""
        return self.watch_shell or could_match((*self.asks, *self.others), command)


def could_match(patterns: Iterable[str], text: str) -> bool:
    """Whether all the words of some pattern are in the text. It errs towards yes, whatever a CLI's exact syntax."""
    plain = re.sub(r"""['"\\]""", "", text)

    def found(before: str, word: str, after: str) -> bool:
        return bool(re.search(("" if before else r"\b") + word + ("" if after else r"\b"), plain, re.IGNORECASE))

    wild = (re.sub(r"\{.*?\}|\[.*?\]|\?|:\*", "*", pattern) for pattern in patterns)
    return any(all(found(*word) for word in re.findall(r"(\*?)(\w+)(?=(\*?))", pattern)) for pattern in wild)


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


def _takes(matcher: object, tool: str) -> bool:
    try:
        return not isinstance(matcher, str) or bool(re.search(matcher, tool))
    except re.error:
        return True  # "*", or a pattern that only JavaScript reads
