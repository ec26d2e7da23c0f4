"""The board and plugin state. Each change is committed before it is acknowledged."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from plugloom.runtime.agent import Agent, Pending, Subagent
from plugloom.runtime.arrow import Arrow

from .database import StoreError, open_database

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
    INSERT INTO defaults VALUES ('', 'radar', '{}')
    """,
    """
    ALTER TABLE defaults ADD consent INTEGER;
    CREATE TABLE opt_outs (project TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (project, card))
    """,
]


class SavedArrow(NamedTuple):
    card: str
    options: Json
    since: float
    granted: bool
    leaving: bool
    state: bytes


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
        self._facts: dict[str, bytes] = {}
        """As last written, by agent."""

    def agents(self) -> Iterator[Agent]:
        for (saved,) in self._db.execute("SELECT facts FROM agents ORDER BY rowid").fetchall():
            facts = orjson.loads(saved)
            facts |= {name: Path(facts[name]) for name in ("cwd", "root", "project", "transcript") if facts[name]}
            facts["subagents"] = {sub["id"]: Subagent(**sub) for sub in facts["subagents"]}
            facts["pending"] = [Pending(**pending) for pending in facts["pending"]]
            yield Agent(**facts)

    def save_agent(self, agent: Agent) -> None:
        # A subagent's latest call may hold a whole file, or a secret.
        subagents = [
            {name: getattr(sub, name) for name in sub.__slots__ if name != "call"} for sub in agent.subagents.values()
        ]
        facts = orjson.dumps(agent.facts() | {"subagents": subagents}, default=str)
        if self._facts.get(agent.id) != facts:
            self._write("INSERT INTO agents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET facts = ?2", agent.id, facts)
            self._facts[agent.id] = facts

    def drop_agent(self, agent: Agent) -> None:
        self._write("DELETE FROM agents WHERE id = ?", agent.id)
        self._facts.pop(agent.id, None)

    def arrows(self, agent: Agent) -> list[SavedArrow]:
        query = "SELECT card, options, since, granted, leaving, state FROM arrows WHERE agent = ? ORDER BY rowid"
        return [
            SavedArrow(card, orjson.loads(options), since, bool(granted), bool(leaving), state)
            for card, options, since, granted, leaving, state in self._db.execute(query, [agent.id])
        ]

    def save_arrow(self, arrow: Arrow) -> None:
        self._write(
            "INSERT INTO arrows VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
            "ON CONFLICT DO UPDATE SET options = ?3, since = ?4, granted = ?5, leaving = ?6, state = ?7",
            *(arrow.agent.id, arrow.card.name, orjson.dumps(arrow.options), arrow.since),
            *(arrow.granted, arrow.leaving, arrow.state.saved),
        )

    def drop_arrow(self, arrow: Arrow) -> None:
        self._write("DELETE FROM arrows WHERE agent = ? AND card = ?", arrow.agent.id, arrow.card.name)

    def defaults(self) -> list[Default]:
        rows = self._db.execute("SELECT project, card, options, consent FROM defaults ORDER BY project != '', rowid")
        return [Default(project, card, orjson.loads(options), consent) for project, card, options, consent in rows]

    def save_default(self, default: Default) -> None:
        query = "INSERT INTO defaults VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET options = ?3, consent = ?4"
        self._write(query, default.project, default.card, orjson.dumps(default.options), default.consent)

    def drop_default(self, project: str, card: str) -> None:
        self._write("DELETE FROM defaults WHERE project = ? AND card = ?", project, card)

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

    def _write(self, query: str, *values: object) -> None:
        try:
            self._db.execute(query, values)
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} cannot be written: {error}.") from None
