"""The rules that one arrow has now: each file in its last good version, and the blocking rules that are held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from . import files
from .ledger import Entry, Ledger
from .places import Places
from .problems import RuleError
from .ruleset import RuleSet


@dataclass(frozen=True)
class Source:
    good: RuleSet | None
    bad: RuleSet | None = None
    """The latest save, if it has errors."""
    held_for: Path | None = None
    """The file that has lost these rules, by a change that the person has yet to accept."""

    @property
    def problem(self) -> str:
        errors = latest.errors if (latest := self.bad or self.good) else []
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        outcome = "Keeping the last good rules. " if self.bad and self.good else ""
        return f"{outcome}{errors[0]}{more}" if errors else ""


class Loader:
    """Reads the files once. `by_agent` says whether an agent could have made a change that is found in one."""

    def __init__(self, ledger: Ledger, by_agent: Callable[[Path], bool]) -> None:
        self._ledger, self._by_agent = ledger, by_agent
        self._entries: dict[Path, Entry] = {}

    def load(self, places: Places) -> list[Source]:
        inherited = [source for rivals in places.inherited(self._ledger) for source in self._first_of(rivals)]
        packs = [Source(files.compiled(files.read(path), str(path))) for path in places.packs]
        named = list(self._file(places.file)) if places.file else []
        sources = [*inherited, *packs, *named]
        return [*sources, *self._held(sources)]

    def _first_of(self, rivals: list[Path]) -> Iterator[Source]:
        for number, path in enumerate(rivals):
            if files.is_there(path):
                yield from self._file(path, hides=next(filter(files.is_there, rivals[number + 1 :]), None))
                return
            self._note(self._ledger.entry(path), None)

    def _file(self, path: Path, hides: Path | None = None) -> Iterator[Source]:
        """Nothing for a file that was loaded already, or that is a copy of one."""
        if path in self._entries and self._entries[path].text:
            return
        entry = self._ledger.entry(path)
        if entry.text is None and hides:  # a new file that takes another's place is a change of that one's rules
            entry = replace(entry, text=self._ledger.entry(hides).text)
            self._ledger.put(entry)
        try:
            text = files.read(path)
            rules = files.compiled(text, str(path))
        except RuleError as error:
            text, rules = "", files.unreadable(str(path), error)
        is_copy = any(known.text == text and name.name == path.name for name, known in self._entries.items())
        self._note(entry, text if rules.loads else entry.text)
        if not rules.loads:
            yield Source(files.compiled(entry.text, str(path)) if entry.text else None, rules)
        elif not is_copy:
            yield Source(rules)

    def _note(self, entry: Entry, text: str | None) -> None:
        path = Path(entry.path)
        if text != entry.text:
            entry = entry.changed(text, by_agent=self._by_agent(path))
            self._ledger.put(entry)
        self._entries[path] = entry

    def _held(self, sources: list[Source]) -> Iterator[Source]:
        in_force = {rule.identity for source in sources if source.good for rule in source.good.rules}
        for path, entry in self._entries.items():
            if rules := [rule for rule in entry.held_rules() if rule.identity not in in_force]:
                in_force |= {rule.identity for rule in rules}
                yield Source(RuleSet(rules), held_for=path)
