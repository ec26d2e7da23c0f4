"""OpenCode's stored conversations: one SQLite database, in which a subagent is a session with a parent."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.history import Conversation, History, Reading, Timed
from plugloom.adapters.common.records import OTHER_SHAPE, Json
from plugloom.model import events as ev

from .calls import Calls, error_text, prompted, task_of, usage_of

_SESSIONS = "SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL"
_CHILDREN = "SELECT id, title FROM session WHERE parent_id = ? ORDER BY time_created"
_MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"


class OpenCodeHistory(History):
    def __init__(self, program: str) -> None:
        self._program = program

    def places(self) -> list[Path]:
        folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", self._program)
        return sorted(folder.glob(f"{self._program}*.db")) or [folder / f"{self._program}.db"]

    def conversations(self, file: Path) -> list[Conversation] | None:
        if not (file.name.startswith(self._program) and file.suffix == ".db"):
            return None
        try:
            with closing(_open(file)) as database:
                rows = database.execute(_SESSIONS).fetchall()
            size = file.stat().st_size // max(len(rows), 1)
            return [Conversation(file, id, Path(folder), changed / 1000, size) for id, folder, changed in rows]
        except (sqlite3.Error, *OTHER_SHAPE):
            return None

    def events(self, conversation: Conversation, reading: Reading) -> Iterator[Timed]:
        try:
            with closing(_open(conversation.path)) as database:
                yield from _Session(database, conversation.id, None, Calls(conversation.cwd), reading).events()
        except sqlite3.Error:
            reading.unreadable_files += 1
        reading.size += conversation.size


class _Session:
    def __init__(
        self, database: sqlite3.Connection, id: str, subagent: str | None, calls: Calls, reading: Reading
    ) -> None:
        self._database, self._id, self._subagent, self._calls, self._reading = database, id, subagent, calls, reading
        self._children: dict[str, str] = dict(database.execute(_CHILDREN, [id]))
        """The titles of the subagents that have not been played yet."""

    def events(self) -> Iterator[Timed]:
        """A subagent's events come where the call that started it returns, or else at the end."""
        for message, created, data in self._database.execute(_MESSAGES, [self._id]):
            try:
                self._reading.time = time = created / 1000
                parts = [json.loads(part) for (part,) in self._database.execute(_PARTS, [message])]
                events = list(self._read(json.loads(data), parts))
            except OTHER_SHAPE:
                self._reading.damaged += 1
                continue
            for event in events:
                if isinstance(event, ev.ToolFinished) and (child := str(event.data.get("sessionId"))) in self._children:
                    yield from self._child(child, str(event.call.args.get("subagent_type", "")))
                yield time, replace(event, subagent=self._subagent)
        for child in list(self._children):
            yield from self._child(child, "")

    def _child(self, id: str, kind: str) -> Iterator[Timed]:
        yield self._reading.time, ev.SubagentStarted(task_of(self._children.pop(id)), kind, subagent=id)
        yield from _Session(self._database, id, id, self._calls, self._reading).events()
        yield self._reading.time, ev.SubagentEnded(subagent=id)

    def _read(self, message: Json, parts: list[Json]) -> Iterator[ev.Event]:
        texts = [part for part in parts if part["type"] == "text"]
        if message["role"] == "user":
            if texts and not self._subagent:
                yield prompted(texts)
        elif message.get("summary"):
            yield ev.Compacted()
        else:
            yield from self._step(message, [part for part in parts if part["type"] == "tool"])
            if not self._subagent:
                yield from _ending(message, texts[-1]["text"] if texts else "")

    def _step(self, message: Json, tools: list[Json]) -> Iterator[ev.Event]:
        model = str(message.get("modelID", ""))
        yield ev.Stepped(model=model)
        for part in tools:
            call = self._calls.neutral(part["tool"], part["state"].get("input") or {}, part["callID"])
            yield ev.ToolCalled(call)
            if part["state"]["status"] in ("completed", "error"):
                yield self._calls.finished(call, part["state"])
        yield ev.TokensUsed(usage_of(message), model)


def _ending(message: Json, answer: str) -> Iterator[ev.TurnEnded]:
    error = message.get("error")
    if error and error.get("name") == "MessageAbortedError":
        yield ev.TurnEnded("interrupted")
    elif error:
        yield ev.TurnEnded("error", error_text(error))
    elif message.get("finish") not in (None, "tool-calls"):
        yield ev.TurnEnded("answer", answer)


def _open(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)
