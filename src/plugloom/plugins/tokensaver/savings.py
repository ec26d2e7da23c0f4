"""What was saved. Rewrites come from RTK's history, whose figures overstate, so each row is corrected."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import astuple, dataclass, field
from pathlib import Path

from plugloom import mask_secrets

from .rtk import LS_NOTE

CAVEAT = "Tokens are an estimate (bytes ÷ 4). Losses and second looks count; output that the CLI would cut does not."
SHORTENED, READ_WHOLE, RUN_AGAIN = "(results shortened)", "(whole text read)", "(run again at once)"
_WITH_SUBCOMMAND = re.compile(r"(git|cargo|go|npm|pnpm|uv|pip|docker|kubectl|gh|ruff) (?:-[Cc] \S+ )*([a-z][\w-]*)")
_UNUSED_TABLES = ("parse_failures", "hook_decisions", "classifier_cache")


@dataclass
class Tally:
    runs: int = 0
    without: int = 0
    """The tokens that the model would have been shown without the token saver."""
    shown: int = 0

    @classmethod
    def of(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*map(astuple, tallies), strict=True)))

    @property
    def saved(self) -> int:
        return self.without - self.shown

    def add(self, runs: int, without: int, shown: int) -> None:
        self.runs, self.without, self.shown = self.runs + runs, self.without + without, self.shown + shown

    def cells(self) -> tuple[str, ...]:
        return tuple(f"{number:,}" for number in (self.runs, self.without, self.shown, self.saved))


COLUMNS = ("runs", "without", "with", "saved")


@dataclass
class Savings:
    """One agent's history. `limit` is how many characters of a command's output its CLI shows."""

    database: Path
    limit: int
    by_command: dict[str, Tally] = field(default_factory=dict)
    total: Tally = field(default_factory=Tally)
    _last_row: int = 0

    def new_rows(self) -> list[tuple[int, str, str, int, int]]:
        """The rows that have not been counted. Raises sqlite3.Error if the database is damaged."""
        if not self.database.exists():
            return []
        query = """select id, coalesce(original_cmd, ''), coalesce(rtk_cmd, ''), cast(input_tokens as integer),
            cast(output_tokens as integer) from commands
            where id > ? and input_tokens + output_tokens >= 0 order by id"""
        with closing(sqlite3.connect(f"{self.database.absolute().as_uri()}?mode=ro", uri=True, timeout=1)) as history:
            return history.execute(query, [self._last_row]).fetchall()

    def book(self, name: str, runs: int, without: int, shown: int) -> None:
        for tally in (self.total, self.by_command.setdefault(name, Tally())):
            tally.add(runs, without, shown)

    def count(self, rows: list[tuple[int, str, str, int, int]]) -> None:
        most = self.limit // 4
        for row, original, through, raw, output in rows:
            if row > self._last_row:
                self._last_row = row
                if original.startswith("ls") and "l" in _letters(original):
                    output += len(LS_NOTE) // 4 + 1
                self.book(_name(original), 1, min(_baseline(original, through, raw, output), most), min(output, most))


def forget_arguments(database: Path) -> None:
    """RTK stores each command whole, with its variables filled in. Keep only what the figures need.

    Raises sqlite3.Error if the database is busy or damaged.
    """
    if not database.exists():
        return
    with closing(sqlite3.connect(database, timeout=1, isolation_level=None)) as history:
        history.create_function("brief", 1, _brief, deterministic=True)
        history.execute("""update commands set original_cmd = brief(original_cmd),
            rtk_cmd = case when rtk_cmd like 'rtk read%' then 'rtk read (done)' else '(done)' end
            where rtk_cmd not in ('(done)', 'rtk read (done)')""")
        tables = {name for (name,) in history.execute("select name from sqlite_master")}
        for table in tables.intersection(_UNUSED_TABLES):
            history.execute(f"delete from {table}")
        if history.total_changes:  # the old text is still in free pages, and in the log
            history.execute("vacuum")
            history.execute("pragma wal_checkpoint(truncate)")


def by_command(histories: list[Savings]) -> list[tuple[str, Tally]]:
    """Across agents, the largest saving or loss first."""
    names = sorted({name for history in histories for name in history.by_command})
    merged = [(name, Tally.of(history.by_command.get(name, Tally()) for history in histories)) for name in names]
    return sorted(merged, key=lambda item: -abs(item[1].saved))


def _name(command: str) -> str:
    named = _WITH_SUBCOMMAND.match(command)
    return " ".join(named.groups()) if named else command.partition(" ")[0]


def _letters(command: str) -> str:
    """The short options that `_baseline` goes by."""
    given = "".join(word for word in command.split() if re.fullmatch(r"-[A-Za-z]+", word))
    return "".join(letter for letter in "lnr" if letter in given)


def _brief(command: object) -> str:
    text = str(command or "")
    return f"{mask_secrets(_name(text))} -{_letters(text)}".removesuffix(" -")


def _baseline(original: str, through: str, raw: int, output: int) -> int:
    """What the command itself would have printed. RTK books what it read, which can be much more."""
    program, letters = original.partition(" ")[0], _letters(original)
    if program in ("head", "tail") or through.startswith("rtk read"):
        return min(raw, output)  # it is credited with the whole file, and prints the same lines
    if program == "ls" and "l" not in letters:
        return raw // 6  # it is credited with `ls -l`, in which the names take about a sixth
    if program in ("grep", "rg") and not ("n" in letters and (program == "rg" or "r" in letters)):
        return max(raw // 2, min(raw, output))  # it is credited with a file name and a number on each line
    return raw
