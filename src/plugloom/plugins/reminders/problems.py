"""What can be wrong with a rules file, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

Kind = Literal["InvalidPattern", "InvalidTarget", "InvalidOutput", "InvalidOp", "Example", "Load", "Warning"]
Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in a JSON document."""


class RuleError(ValueError):
    """A fault in one value. `offset` counts characters into that value."""

    def __init__(self, kind: Kind, message: str, fix: str = "", offset: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.message, self.fix, self.offset = kind, message, fix, offset


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault, placed in its file. Lines and columns count from 1."""

    kind: Kind
    message: str
    fix: str = ""
    source: str = ""
    line: int = 1
    column: int = 1
    end_line: int | None = None
    end_column: int | None = None
    rule: str = ""
    place: str = ""

    @property
    def is_error(self) -> bool:
        return self.kind != "Warning"

    @property
    def what(self) -> str:
        """All but its place in the file."""
        about = ", ".join(filter(None, [self.rule and f"rule {quote(self.rule)}", self.place]))
        fault = ": ".join(filter(None, [self.kind, about, self.message]))
        return printable(f"{fault}. {self.fix}".rstrip())

    def __str__(self) -> str:
        return f"{printable(self.source)}:{self.line}:{self.column}: {self.what}"


def spell(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The fix for a word that is none of `choices`."""
    choices = list(choices)
    nearest = get_close_matches(word[:100].lower(), choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(choices)}."


def quote(text: str, limit: int = 60) -> str:
    """Someone's text, short and safe to print."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")


def listed(names: Sequence[str], most: int = 5) -> str:
    """A few of someone's names, short and safe to print."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(printable(name[:200]) for name in names[:most]) + more


def printable(text: str) -> str:
    """On one line, with escapes in place of what a terminal would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
