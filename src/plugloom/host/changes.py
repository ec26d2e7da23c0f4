"""Journal the changes that belong to no one agent: defaults, trust, servers, skills and providers."""

import time

from plugloom import paths
from plugloom.model.actor import Actor
from plugloom.model.entry import Entry
from plugloom.store.journal import Journal


def change(card: str, kind: str, what: str, by: Actor) -> Entry:
    return Entry(time.time(), "", "", card, kind, what, data={"actor": by})


def record_locally(card: str, kind: str, what: str) -> None:
    """For a command that needs no host, and should not start one."""
    journal = Journal(paths.private(paths.state_dir()) / "journal.db")
    journal.record(change(card, kind, what, "command line"))
    journal.flush()
