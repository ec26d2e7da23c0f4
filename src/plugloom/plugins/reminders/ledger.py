"""What is remembered of each rules file: its last good text, and the blocking rules that it has lost unaccepted.

Only the thread that loads rules uses a ledger.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from plugloom import save_file

from . import files
from .problems import RuleError
from .rule import Rule

_from_person: dict[Path, str] = {}
_unsaved: dict[Path, "Entry"] = {}
"""What a full disk has refused. It holds for as long as the host runs."""


def expect_from_person(path: Path, text: str) -> None:
    """The person is about to save this text through plugloom, so it counts as theirs whatever agents are doing."""
    _from_person[Path(os.path.realpath(path))] = files.version(text)


@dataclass
class Held:
    """Blocking rules that stay in force: the text that had them, and their identities."""

    text: str
    identities: list[str]


@dataclass
class Entry:
    path: str
    text: str | None = None
    """None if the file is not there, or has never loaded."""
    held: list[Held] = field(default_factory=list)

    def held_rules(self) -> Iterator[Rule]:
        for each in self.held:
            wanted = set(each.identities)
            yield from (rule for rule in _blocking(each.text, self.path) if rule.identity in wanted)

    def changed(self, text: str | None, *, by_agent: bool) -> "Entry":
        """The entry once the file holds `text`. A rule that has come back is held no longer."""
        now = {rule.identity for rule in _blocking(text, self.path)}
        held = [Held(each.text, sorted(set(each.identities) - now)) for each in self.held]
        is_own_save = _from_person.pop(Path(os.path.realpath(self.path)), None) == files.version(text)
        if self.text and by_agent and not is_own_save:
            before = {rule.identity for rule in _blocking(self.text, self.path)}
            held.append(Held(self.text, sorted(before - now)))
        return Entry(self.path, text, [each for each in held if each.identities])


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def entry(self, path: Path) -> Entry:
        return self._read(self._place(path)) or Entry(str(path), self._copy_of_first_release(path))

    def names_in(self, folder: Path) -> list[str]:
        """The files of a folder that it knows, whether or not they are still there."""
        return [Path(entry.path).name for entry in self._entries(f"{files.version(str(folder))}/*")]

    def put(self, entry: Entry) -> None:
        place = self._place(Path(entry.path))
        try:
            if entry.text is None and not entry.held:
                place.unlink(missing_ok=True)
            else:
                save_file(place, json.dumps(asdict(entry)), durable=bool(entry.held))
            (self._folder / files.version(entry.path)).unlink(missing_ok=True)
            _unsaved.pop(place, None)
        except OSError:
            _unsaved[place] = entry

    def waiting(self) -> list[Entry]:
        """The entries that hold rules."""
        return [entry for entry in self._entries("*/*") if entry.held]

    def _entries(self, pattern: str) -> list[Entry]:
        unsaved = (place for place in _unsaved if place.match(pattern) and place.is_relative_to(self._folder))
        places = sorted({*(self._folder / "files").glob(f"{pattern}.json"), *unsaved})
        return [entry for place in places if (entry := self._read(place))]

    def _place(self, path: Path) -> Path:
        return self._folder / "files" / files.version(str(path.parent)) / f"{files.version(path.name)}.json"

    def _read(self, place: Path) -> Entry | None:
        if place in _unsaved:
            return _unsaved[place]
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(place.read_bytes())
            return Entry(stored["path"], stored["text"], [Held(**each) for each in stored["held"]])
        return None

    def _copy_of_first_release(self, path: Path) -> str | None:
        """Release 0.1.0 stored the last good text alone. `put` takes it over."""
        with suppress(RuleError):
            return files.read_if_there(self._folder / files.version(str(path)))
        return None


def _blocking(text: str | None, path: str) -> list[Rule]:
    return [rule for rule in files.compiled(text, path).rules if rule.blocks] if text else []
