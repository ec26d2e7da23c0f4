"""Codex's stored conversations."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.files import section
from plugloom.adapters.common.history import (
    Conversation,
    History,
    Reading,
    Timed,
    events_in,
    opening_records,
    whole_file,
)
from plugloom.adapters.common.records import Json

from .rollout import CodexReader


class CodexHistory(History):
    def places(self) -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        return [home / "sessions", home / "archived_sessions"]

    def conversations(self, file: Path) -> list[Conversation] | None:
        return whole_file(file, _about(file).get("cwd"))

    def events(self, conversation: Conversation, reading: Reading) -> Iterator[Timed]:
        about = _about(conversation.path)
        subagent = str(about.get("id")) if about.get("parent_thread_id") else None
        return events_in(reading.read(conversation.path, CodexReader(subagent)))


def rollout_of(home: Path, thread: str) -> Path | None:
    if not re.fullmatch(r"[\w-]+", thread):
        return None
    return next(home.glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl"), None)


def provider_of(home: Path, session: str) -> str | None:
    """The id of the provider that a saved conversation began on."""
    path = rollout_of(home, session)
    return _about(path).get("model_provider") if path else None


def _about(file: Path) -> Json:
    for record in opening_records(file):
        if record.get("type") == "session_meta":
            return dict(section(record, "payload"))
    return {}
