"""From events and messages to the facts that rules read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from plugloom import FileChange, Message, Suite, ToolCalled, ToolFinished, shell

from .matching.facts import Facts, TestState

_AS_TOOL = {"write": ("Write", "content"), "edit": ("Edit", "new_string")}


def of_call(event: ToolCalled | ToolFinished) -> list[Facts]:
    """One for each file of a patch, so that a rule on any of them matches."""
    if event.call.parts:
        return [facts for part in event.call.parts for facts in of_call(replace(event, call=part))]
    if isinstance(event, ToolCalled):
        return [Facts("before_tool", event.call.tool, event.call.args)]
    return [Facts("after_tool", event.call.tool, event.call.args, event.status, event.text, event.data)]


def with_shell_writes(moment: list[Facts]) -> list[Facts]:
    """Adds a Write or an Edit for each file that a shell command writes, so that rules on files see those too."""
    return [each for facts in moment for each in (facts, *_shell_writes(facts))]


def _shell_writes(facts: Facts) -> Iterator[Facts]:
    if facts.tool != "Bash":
        return
    cwd = facts.site.cwd if facts.site else facts.root or Path("/")
    for change in shell.changes(facts.line, cwd):
        if change.how in _AS_TOOL:
            tool, key = _AS_TOOL[change.how]
            text = {} if change.text is None else {key: change.text}
            yield replace(facts, tool=tool, args={"file_path": str(change.path), **text}, findings={})


def of_changes(changes: Iterable[FileChange], root: Path) -> list[Facts]:
    """Each change as the Write or the Edit that would have made it. This reads the files."""
    moment = []
    for change in changes:
        before, after = ((text or "").splitlines() for text in (change.before(), change.after()))
        if change.kind == "added":
            tool, texts = "Write", {"content": "\n".join(after)}
        else:
            tool, texts = "Edit", {"old_string": _only_in(before, after), "new_string": _only_in(after, before)}
        moment.append(Facts("file_changed", tool, {"file_path": str(change.path), **texts}, root=root))
    return moment


def _only_in(lines: list[str], others: list[str]) -> str:
    return "\n".join((Counter(lines) - Counter(others)).elements())


def states_of(suite: Suite) -> list[TestState]:
    return [state for state in get_args(TestState) if getattr(suite, state)]


def of_messages(messages: Iterable[Message]) -> Iterator[Facts]:
    """A conversation's past, as far as messages tell it: they give no call's status."""
    for message in messages:
        yield Facts("prompt" if message.role == "user" else "turn_end", text=message.text)
        for call in message.calls:
            yield from with_shell_writes(of_call(ToolFinished(call)))
