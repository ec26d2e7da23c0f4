"""The databases: their format, their bounds, and files that are damaged or too new."""

import sqlite3
import time
from pathlib import Path

import pytest

from plugloom import SubagentStarted, ToolCall, ToolCalled
from plugloom.model.entry import Entry
from plugloom.runtime.services import Pending
from plugloom.store import board as boards
from plugloom.store import journal as journals
from plugloom.store.board import BoardStore
from plugloom.store.database import StoreError, open_database
from plugloom.store.journal import Journal
from plugloom.testing import Harness
from tests.rig.board import RULE

FIRST, SECOND = "CREATE TABLE a (x); INSERT INTO a VALUES (1)", "ALTER TABLE a ADD y DEFAULT 2"


def entry(moment=None, reason="why"):
    return Entry(moment or time.time(), "id", "name", "card", "tell", reason)


def released(folder, name, version):
    """A database as a release left it."""
    database = sqlite3.connect(file := folder / f"{name}.db")
    database.executescript(Path(__file__).with_name("stored").joinpath(f"{name}-{version}.sql").read_text())
    database.close()
    return file


@pytest.mark.parametrize("version", range(1, len(boards.MIGRATIONS) + 1))
def test_a_board_of_each_format_opens_whole(tmp_path, version):
    store = BoardStore(released(tmp_path, "board", version))
    (agent,) = store.agents()
    assert (agent.name, agent.steps, agent.subagents["Read the docs"].kind) == ("shop", 2, "Explore")
    assert [(pending.card, pending.lasting) for pending in agent.pending] == [("caveman", True)]
    arrows = {arrow.card: arrow for arrow in store.arrows(agent)}
    assert list(arrows) == ["radar", "reminders", "observer", "dangerous"] and arrows["dangerous"].granted
    assert arrows["reminders"].options == {"rules": [RULE]} and b"cooldowns" in arrows["reminders"].state
    assert [default[:3] for default in store.defaults()] == [("", "radar", {}), ("", "caveman", {"level": "lite"})]
    assert store.opt_outs() == [("/sandbox/project", "radar")] * (version > 1)


@pytest.mark.parametrize("version", range(1, len(journals.MIGRATIONS) + 1))
def test_a_journal_of_each_format_opens_whole(tmp_path, version):
    entries = Journal(released(tmp_path, "journal", version)).read()
    assert len(entries) == 12
    assert (entries[10]["card"], entries[10]["tokens"], entries[10]["data"]["text"]) == ("reminders", 2, "MARK-1")


def test_an_agent_with_a_strangers_attribute_opens_and_a_broken_one_is_left_out(tmp_path):
    database = sqlite3.connect(file := released(tmp_path, "board", 1))
    database.execute("""UPDATE agents SET facts = json_set(CAST(facts AS TEXT), '$.mine', 1)""")
    database.execute("""INSERT INTO agents VALUES ('broken', '{"id": 7}')""")
    database.commit()
    database.close()
    assert [agent.name for agent in BoardStore(file).agents()] == ["shop"]


def test_an_agent_is_stored_without_its_secrets(tmp_path):
    token = "ghp_" + "a1B2" * 9
    agent = Harness()
    agent.agent.env = {"ANY": token}
    agent.send(SubagentStarted(f"push with {token}", subagent="a"))
    agent.send(ToolCalled(ToolCall("Bash", {"command": token}), subagent="a"))
    store = BoardStore(tmp_path / "board.db")
    store.save_agent(agent.agent, [Pending("card", f"use {token}")])
    (stored,) = store.agents()
    assert (stored.subagents["a"].description, stored.pending[0].text) == ("push with [masked]", "use [masked]")
    assert not any(b"ghp_" in file.read_bytes() for file in tmp_path.glob("board.db*"))


def test_migrations_run_once_each_and_a_failed_one_changes_nothing(tmp_path):
    open_database(file := tmp_path / "x.db", [FIRST], verify=True).close()
    with pytest.raises(StoreError):
        open_database(file, [FIRST, f"{SECOND}; nonsense"], verify=True)
    assert open_database(file, [FIRST, SECOND], verify=True).execute("SELECT * FROM a").fetchall() == [(1, 2)]


def test_a_database_from_a_newer_release_is_refused_untouched(sandbox):
    BoardStore(file := sandbox.plugloom_home / "board.db").close()
    (database := sqlite3.connect(file)).execute("PRAGMA user_version = 99")
    database.close()
    before = file.read_bytes()
    assert "from a newer plugloom" in sandbox.run(["plugloom", "ls"]).stderr
    assert sandbox.plugloom("run", "echo", "ran") == "ran\n"
    assert file.read_bytes() == before


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_board_is_set_aside_and_never_deleted(sandbox, start):
    BoardStore(file := sandbox.plugloom_home / "board.db").close()
    file.write_bytes(damaged := file.read_bytes()[:start] + b"\x07rubbish" * 4000)
    assert "set aside" in sandbox.run(["plugloom", "doctor"], env={"PATH": sandbox.env["PATH"].split(":")[1]}).stdout
    assert "radar" in sandbox.plugloom("ls")
    assert damaged in [aside.read_bytes() for aside in sandbox.plugloom_home.glob("board.db.damaged-*")]


def test_a_journal_that_turns_out_damaged_begins_again(tmp_path):
    first = Journal(file := tmp_path / "journal.db")
    first.record(entry())
    first.flush()
    first._db.close()
    file.write_bytes(file.read_bytes()[:4096] + b"\x07rubbish" * 4000)
    second = Journal(file)
    second.record(entry(reason="kept"))
    second.flush()
    assert [found["reason"] for found in second.read()] == ["kept"] and list(tmp_path.glob("*.damaged-*"))


def test_the_journal_is_bounded_by_age_and_size(tmp_path, monkeypatch):
    aged = Journal(tmp_path / "aged.db")
    aged.record(entry(time.time() - 31 * 86400, "old"))
    aged.record(entry(reason="new"))
    assert [found["reason"] for found in aged.read()] == ["new"]

    monkeypatch.setattr(journals, "MAX_BYTES", 200_000)
    full = Journal(tmp_path / "full.db")
    with full._lock:
        for number in range(5000):
            full.record(entry(reason=f"{number} " + "x" * 200))
    kept = full.read(limit=10_000)
    assert 100 < len(kept) < 1000 and kept[-1]["reason"].startswith("4999 ")


def test_while_the_disk_takes_nothing_the_newest_entries_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(journals, "MAX_WAITING", 50)
    journal = Journal(tmp_path / "journal.db")
    with journal._lock:
        journal._db.execute("PRAGMA query_only = ON")
    for number in range(80):
        journal.record(entry(reason=str(number)))
        journal.flush()
    with journal._lock:
        journal._db.execute("PRAGMA query_only = OFF")
    assert [int(found["reason"]) for found in journal.read()] == list(range(30, 80))


def test_whatever_a_plugin_records_is_stored_small_and_masked(tmp_path):
    journal = Journal(tmp_path / "journal.db")
    data = {"big": "x" * 10**6, "odd": {1, 2}, "deep": [[[["a"]]]], "huge": 10**30, "text": "\ud800 token=abc123"}
    journal.record(entry()._replace(data=data))
    stored = journal.read()[0]["data"]
    assert len(stored["big"]) == 2000 and stored["text"] == " token=[masked]" and stored["huge"] == str(10**30)
