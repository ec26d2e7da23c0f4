"""From events and messages to the facts that rules read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from plugloom import Message, ToolCalled, ToolFinished

from .matching.facts import Facts


def of_call(event: ToolCalled | ToolFinished) -> list[Facts]:
    """One for each file of a patch, so that a rule on any of them matches."""
    if event.call.parts:
        return [facts for part in event.call.parts for facts in of_call(replace(event, call=part))]
    if isinstance(event, ToolCalled):
        return [Facts("before_tool", event.call.tool, event.call.args)]
    return [Facts("after_tool", event.call.tool, event.call.args, event.status, event.text, event.data)]


def of_messages(messages: Iterable[Message]) -> Iterator[Facts]:
    """A conversation's past, as far as messages tell it: they give no call's status."""
    for message in messages:
        yield Facts("prompt" if message.role == "user" else "turn_end", text=message.text)
        for call in message.calls:
            yield from of_call(ToolFinished(call))
