"""Droid's tools, and the files of a session."""

import json
from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.records import Json, Reader, Said, remember, text_of
from plugloom.adapters.common.tools import ToolNames
from plugloom.model import events as ev
from plugloom.runtime.link import Message
from plugloom.saving import save_file

TOOLS = ToolNames(
    {
        "Execute": "Bash",
        "Read": "Read",
        "Edit": "Edit",
        "Create": "Write",
        "Task": "Agent",
        "FetchUrl": "WebFetch",
        "AskUser": "AskUserQuestion",
        "ExitSpecMode": "ExitPlanMode",
    },
    {
        "Execute": {"fireAndForget": "run_in_background", "summary": "description"},
        "Edit": {"old_str": "old_string", "new_str": "new_string", "change_all": "replace_all"},
    },
)
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")


class DroidReader(Reader):
    """It yields a `ToolFinished` for each failed call, with the call's input as the model wrote it."""

    def __init__(self, subagent: str | None = None) -> None:
        super().__init__(subagent)
        self.messages: dict[str, Message] = {}
        """By id, which a Stop hook names."""
        self._calls: dict[str, ev.ToolCall] = {}

    def read(self, record: Json) -> Iterator[ev.Event | Said]:
        if record.get("type") != "message" or record["id"].startswith("context-"):
            return
        message = record["message"]
        blocks, text = message["content"], text_of(message["content"])
        if message["role"] == "assistant":
            uses = [block for block in blocks if block["type"] == "tool_use"]
            calls = tuple(TOOLS.call(use["name"], use["input"], use["id"], Path()) for use in uses)
            for call in calls:
                remember(self._calls, call.id, call, most=200)
            said = Message("assistant", text, calls)
        else:
            said = Message("user", text)
            yield from self._results(blocks)
        if text:
            remember(self.messages, record["id"], said, most=20)
        if "visibility" not in message:  # the others are Droid's own notices
            yield Said(said, key=record["id"])

    def _results(self, blocks: list[Json]) -> Iterator[ev.Event | Said]:
        for block in blocks:
            if block["type"] != "tool_result":
                continue
            text, call = text_of(block.get("content")), self._calls.pop(block["tool_use_id"], None)
            yield Said(Message("tool", text), key=block["tool_use_id"])
            if call and block.get("is_error"):
                yield ev.ToolFinished(call, "error", text, subagent=self.subagent)


def tokens_so_far(transcript: Path) -> list[int]:
    """In the order of `Usage`'s fields. Droid keeps only a running total, in a file beside the transcript."""
    used = section(Files().json(_settings_of(transcript)), "tokenUsage")
    return [used.get(name, 0) for name in _COUNTS]


def lower_autonomy(transcript: Path) -> None:
    """A session keeps its autonomy when it is resumed, and no flag sets it back to off. Raises `OSError`."""
    file = _settings_of(transcript)
    saved = Files().json(file)
    if saved.get("autonomyLevel") == "high":
        save_file(file, json.dumps({**saved, "autonomyLevel": "off", "autonomyMode": "normal"}, indent=2))


def _settings_of(transcript: Path) -> Path:
    return transcript.with_suffix(".settings.json")
