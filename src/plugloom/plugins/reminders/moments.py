"""From events and messages to the facts that rules read."""

from collections.abc import Iterable, Iterator

from plugloom import Message, ToolCall, ToolCalled, ToolFinished

from .matching.facts import Facts


def of_call(event: ToolCalled | ToolFinished) -> list[Facts]:
    """One for each file of a patch, so that a rule on any of them matches."""
    if isinstance(event, ToolCalled):
        return [Facts("before_tool", part.tool, part.args) for part in _parts(event.call)]
    return [
        Facts("after_tool", part.tool, part.args, event.status, event.text, event.data) for part in _parts(event.call)
    ]


def of_messages(messages: Iterable[Message]) -> Iterator[Facts]:
    """A conversation's past, as far as messages tell it: they give no call's status."""
    for message in messages:
        yield Facts("prompt" if message.role == "user" else "turn_end", text=message.text)
        for call in message.calls:
            yield from of_call(ToolFinished(call))


def _parts(call: ToolCall) -> tuple[ToolCall, ...]:
    return call.parts or (call,)
