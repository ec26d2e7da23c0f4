"""Tell which call a hook is about. Several CLIs give calls no id, or leave it out of some hooks."""

import secrets
from collections import deque
from dataclasses import dataclass, replace

from plugloom.model.events import ToolCall

MAX_OPEN = 200


@dataclass(eq=False)
class OpenCall:
    call: ToolCall
    """As the model wrote it."""
    subagent: str | None
    running: ToolCall
    """As later hooks show it: after any rewrite, and with the CLI's id once that is known."""


class OpenCalls:
    """The calls that have begun and have not finished, oldest first."""

    def __init__(self) -> None:
        self._open: deque[OpenCall] = deque(maxlen=MAX_OPEN)

    def add(self, call: ToolCall, subagent: str | None) -> OpenCall:
        call = replace(call, id=call.id or f"call-{secrets.token_hex(6)}")
        self._open.append(OpenCall(call, subagent, call))
        return self._open[-1]

    def find(self, call: ToolCall, subagent: str | None) -> OpenCall | None:
        """By id, or else the newest with this input: an older one may have been refused without a word."""
        own = self.of(subagent)[::-1]
        by_id = next((one for one in own if call.id and one.running.id == call.id), None)
        return by_id or next((one for one in own if _same(one.running, call)), None)

    def of(self, subagent: str | None) -> list[OpenCall]:
        return [one for one in self._open if one.subagent == subagent]

    def close(self, *finished: OpenCall) -> None:
        for one in finished:
            if one in self._open:
                self._open.remove(one)


def _same(one: ToolCall, other: ToolCall) -> bool:
    """A permission hook may show a command without its other fields."""
    return one.tool == other.tool and (one.command or one.args) == (other.command or other.args)
