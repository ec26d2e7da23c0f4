"""The records of a CLI's transcript. Each CLI has one reader for them, which serves a running agent and replay."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from plugloom.model.events import Ending, Event, SubagentEnded, ToolCall, TurnEnded, Usage
from plugloom.runtime.link import Message

Json = dict[str, Any]
TurnReason = Literal["answer", "error", "interrupted"]

OTHER_SHAPE = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
"""What reading JSON of an unexpected shape raises. No CLI promises its format."""
_LATEST = 1e11  # any later time could not be shown as a date
_OUTCOMES: dict[TurnReason, Ending] = {"error": "failed", "interrupted": "stopped"}


@dataclass(frozen=True, slots=True)
class Said:
    """A message of the conversation."""

    message: Message
    key: str = ""
    """A message with the key of an earlier one takes its place."""
    subagent: str | None = None
    """For a file that holds several speakers."""


class Reader:
    """Takes one transcript's records in order."""

    rewinds = False
    """The CLI takes an interrupted turn back out of the file."""

    def __init__(self, subagent: str | None = None) -> None:
        self.subagent = subagent
        self.unread_calls = 0
        """How many records made tool calls that cannot be told."""
        self.context_limit: int | None = None
        """How many tokens the latest model can take, if a record has said."""

    def read(self, record: Json) -> Iterable[Event | Said]:
        """As it stands, this serves a CLI whose transcripts are not known."""
        return ()


def parse(line: bytes) -> Json:
    """Raises one of `OTHER_SHAPE` if the line is no record."""
    # Not orjson, which refuses the half of a surrogate pair that JavaScript writes where it cuts a text.
    record = json.loads(line.decode("utf-8-sig"))
    if not isinstance(record, dict):
        raise TypeError("a record is an object")
    return record


def time_of(record: Json) -> float:
    """0 if the record gives none."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        return min(max(0, datetime.fromisoformat(record["timestamp"]).timestamp()), _LATEST)
    return 0


def text_of(content: object) -> str:
    """The text of a string, of a block with a `text`, or of a list of those."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict) and not content.get("thought"):
        return text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def raw_of(call: ToolCall) -> Json:
    """A call's `tool` and `args` as the CLI names them."""
    return {"tool": call.tool, "args": call.args, **(call.raw or {})}


def usage_from_total(prompt: int, output: int, read: int, written: int = 0) -> Usage:
    """For a CLI whose count of the prompt includes what was read from the cache or written to it."""
    return Usage(max(prompt - read - written, 0), output, read, written)


def work_ended(subagent: str | None, reason: TurnReason, text: str = "") -> TurnEnded | SubagentEnded:
    """The end of a subagent, or with None of the main agent's turn. `text` is the answer or the error."""
    if not subagent:
        return TurnEnded(reason, text)
    if reason == "answer":
        return SubagentEnded(subagent=subagent)
    return SubagentEnded(_OUTCOMES[reason], text, subagent=subagent)


def remember(by_id: dict[str, Any], id: str, value: object, most: int = 1000) -> None:
    """Keep the latest entries only, as a call may never get its result."""
    by_id[id] = value
    if len(by_id) > most:
        del by_id[next(iter(by_id))]
