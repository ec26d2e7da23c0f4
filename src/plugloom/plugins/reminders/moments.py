"""From events and messages to the facts that rules read."""

from collections.abc import Iterable, Iterator

from plugloom import Message, ToolCall, ToolCalled, ToolFinished

from .matching.facts import Facts

_LONG = 20_000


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


def are_long(moments: list[Facts]) -> bool:
    """Whether there may be much to read. Nested arguments are rare, and could be of any size."""
    texts = [text for facts in moments for text in (facts.text, *facts.args.values())]
    return sum(len(text) if isinstance(text, str) else _LONG * isinstance(text, list | dict) for text in texts) >= _LONG


def _parts(call: ToolCall) -> tuple[ToolCall, ...]:
    return call.parts or (call,)
