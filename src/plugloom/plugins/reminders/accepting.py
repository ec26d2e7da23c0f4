"""The person's side of held rules: seeing which there are, and accepting the changes that dropped them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .ledger import Entry, Ledger
from .rulebook import in_loading_thread


async def waiting(shared: dict[str, Any]) -> list[dict[str, Any]]:
    """Each file whose change waits for the person, with the names of the rules that stay in force till then."""
    if "folder" not in shared:
        return []
    ledger = Ledger(Path(shared["folder"]))
    return await in_loading_thread(lambda: _described(ledger.waiting()))


async def accept(folder: Path, path: str) -> list[dict[str, Any]]:
    """Let go of the rules that are held for one file, or with "" for all. Gives what `waiting` gave for them."""

    def release() -> list[dict[str, Any]]:
        ledger = Ledger(folder)
        entries = [
            entry for entry in ledger.waiting() if not path or Path(entry.path).resolve() == Path(path).resolve()
        ]
        for entry in entries:
            ledger.put(replace(entry, held=[]))
        return _described(entries)

    return await in_loading_thread(release)


def _described(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    return [
        {"path": entry.path, "rules": list(dict.fromkeys(rule.name for rule in entry.held_rules()))}
        for entry in entries
    ]
