"""The board and plugin state. Each change is committed before it is acknowledged."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from plugloom.model.facts import Facts
from plugloom.runtime.agent import Agent
from plugloom.runtime.services import Pending, SavedArrow

from . import agents
from .database import StoreError, open_database
from .marks import OffMarks

Json = dict[str, Any]

MIGRATIONS = [
    """
    CREATE TABLE agents (id TEXT PRIMARY KEY, facts BLOB NOT NULL);
    CREATE TABLE arrows (
        agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE, card TEXT NOT NULL, options BLOB NOT NULL,
        since REAL NOT NULL, granted INTEGER NOT NULL, leaving INTEGER NOT NULL, state BLOB NOT NULL,
        PRIMARY KEY (agent, card)
    );
    CREATE TABLE defaults (
        project TEXT NOT NULL, card TEXT NOT NULL, options BLOB NOT NULL, PRIMARY KEY (project, card)
    );
    CREATE TABLE things (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    INSERT INTO defaults VALUES ('', 'radar', '{}'), ('', 'checkpoints', '{}')
    """,
    """
    ALTER TABLE defaults ADD consent INTEGER;
    CREATE TABLE opt_outs (project TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (project, card))
    """,
]


_log = logging.getLogger("plugloom")


class Default(NamedTuple):
    """An arrow that each new agent gets. An empty `project` is everywhere."""

    project: str
    card: str
    options: Json
    consent: bool | None
    """Whether its card approved when the person set it. None in a database of format 1."""


class OptOut(NamedTuple):
    """A card that new agents in a project do not get."""

    project: str
    card: str


class BoardStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = open_database(path, MIGRATIONS, verify=True)
        self._off = OffMarks(path.with_name("switched-off"))
        self._facts: dict[str, bytes] = {}
        """As last written, by agent."""

    def agents(self) -> Iterator[Agent]:
        for agent_id, stored in self._db.execute("SELECT id, facts FROM agents ORDER BY rowid").fetchall():
            try:
                yield agents.decode(stored)
            except (ValueError, LookupError, TypeError) as error:  # one bad row must not keep the host from starting
                _log.error("%s: the agent %s cannot be read, and is left out: %s", self._path, agent_id, error)

    def save_agent(self, agent: Facts, pending: Sequence[Pending] = ()) -> None:
        facts = agents.encode(agent, pending)
        if self._facts.get(agent.id) != facts:
            self._write("INSERT INTO agents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET facts = ?2", agent.id, facts)
            self._facts[agent.id] = facts

    def drop_agent(self, agent: Agent) -> None:
        self._write("DELETE FROM agents WHERE id = ?", agent.id)
        self._facts.pop(agent.id, None)

    def arrows(self, agent: Facts) -> list[SavedArrow]:
        query = "SELECT card, options, since, granted, leaving, state FROM arrows WHERE agent = ? ORDER BY rowid"
        arrows = []
        for card, options, since, granted, leaving, state in self._db.execute(query, [agent.id]):
            leaving = bool(leaving) or self._off.has(agent.id, card)
            arrows.append(SavedArrow(card, orjson.loads(options), since, bool(granted), leaving, state))
        return arrows

    def save_arrow(self, agent_id: str, arrow: SavedArrow) -> None:
        self._write(
            "INSERT INTO arrows VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
            "ON CONFLICT DO UPDATE SET options = ?3, since = ?4, granted = ?5, leaving = ?6, state = ?7",
            agent_id,
            *arrow._replace(options=orjson.dumps(arrow.options)),  # type: ignore[arg-type]
        )
        self._off.remove(agent_id, arrow.card)

    def switch_off(self, agent_id: str, card: str) -> None:
        self._write_or_mark("UPDATE arrows SET leaving = 1 WHERE agent = ? AND card = ?", agent_id, card)

    def drop_arrow(self, agent_id: str, card: str) -> None:
        self._write_or_mark("DELETE FROM arrows WHERE agent = ? AND card = ?", agent_id, card)

    def defaults(self) -> list[Default]:
        rows = self._db.execute("SELECT project, card, options, consent FROM defaults ORDER BY project != '', rowid")
        defaults = [Default(project, card, orjson.loads(options), consent) for project, card, options, consent in rows]
        return [default for default in defaults if not self._off.has(default.project, default.card)]

    def save_default(self, default: Default) -> None:
        query = "INSERT INTO defaults VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET options = ?3, consent = ?4"
        self._write(query, default.project, default.card, orjson.dumps(default.options), default.consent)
        self._off.remove(default.project, default.card)

    def drop_default(self, project: str, card: str) -> None:
        self._write_or_mark("DELETE FROM defaults WHERE project = ? AND card = ?", project, card)

    def holders(self, text: str) -> int:
        """How many arrows and defaults have this text in their options."""
        every = "SELECT options FROM arrows WHERE NOT leaving UNION ALL SELECT options FROM defaults"
        query = f"SELECT count(*) FROM ({every}) WHERE instr(options, ?)"
        return int(self._db.execute(query, [text.encode()]).fetchone()[0])

    def remembers(self, text: str) -> bool:
        """Whether a stored value, such as a past conversation's arrows, has this text."""
        return bool(self._db.execute("SELECT 1 FROM things WHERE instr(value, ?)", [text.encode()]).fetchone())

    def opt_outs(self) -> list[OptOut]:
        return [OptOut(*row) for row in self._db.execute("SELECT project, card FROM opt_outs ORDER BY rowid")]

    def save_opt_out(self, opt_out: OptOut) -> None:
        self._write("INSERT OR IGNORE INTO opt_outs VALUES (?, ?)", *opt_out)

    def drop_opt_out(self, opt_out: OptOut) -> None:
        self._write("DELETE FROM opt_outs WHERE project = ? AND card = ?", *opt_out)

    def get(self, name: str, default: Any = None) -> Any:
        """A small JSON value, such as the canvas's positions."""
        found = self._db.execute("SELECT value FROM things WHERE name = ?", [name]).fetchone()
        return orjson.loads(found[0]) if found else default

    def put(self, name: str, value: object) -> None:
        self._write("INSERT OR REPLACE INTO things VALUES (?, ?)", name, orjson.dumps(value))

    def prune(self, prefix: str, keep: int) -> None:
        """Of the values whose names start so, keep only those that were put last."""
        older = "SELECT rowid FROM things WHERE name GLOB ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._write(f"DELETE FROM things WHERE rowid IN ({older})", f"{prefix}*", keep)

    def close(self) -> None:
        self._db.close()

    def _write_or_mark(self, query: str, owner: str, card: str) -> None:
        """Switching off must hold on a full disk too."""
        try:
            self._write(query, owner, card)
        except StoreError as trouble:
            try:
                self._off.add(owner, card)
            except OSError:
                raise StoreError(f"{trouble} Switch {card} off again once it can be, or it may come back.") from None

    def _write(self, query: str, *values: object) -> None:
        try:
            self._db.execute(query, values)
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} cannot be written: {error}.") from None
