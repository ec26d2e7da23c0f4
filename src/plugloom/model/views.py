"""What a plugin shows a person. It is written once, and drawn in the CLI, on the canvas and in `plugloom top`."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

Color = Literal["red", "green", "yellow", "blue", "magenta", "cyan", "gray"]
"""Each surface picks its own shade."""


@dataclass(frozen=True, slots=True)
class Text:
    """Styled text; a plain string will do for unstyled text. It wraps, except inside a `Row`."""

    text: str
    """Shown as it is: never markup."""
    _: KW_ONLY
    color: Color | None = None
    """None for the surface's own."""
    bold: bool = False
    """Heavier."""
    dim: bool = False
    """Fainter."""


@dataclass(frozen=True, slots=True)
class Elapsed:
    """The time since a moment, or left until one in the future. It ticks without a redraw."""

    since: float
    """Seconds since the epoch, as from `self.now()`."""
    _: KW_ONLY
    color: Color | None = None
    """None for the surface's own."""
    dim: bool = False
    """Fainter."""


@dataclass(frozen=True, slots=True)
class Button:
    """Runs `handler` when it is pressed."""

    label: str
    """What it says."""
    handler: Callable[[], object]
    """A `def` or `async def` without arguments."""
    _: KW_ONLY
    key: str | None = None
    """A digit, or in a pane a letter too. Keys that a permission dialog would take are withheld while one can arise."""
    id: str | None = None
    """Tells it from a button with the same label, or keeps it the same while its label changes."""


@dataclass(frozen=True, slots=True, init=False)
class Row:
    """Parts side by side on one line, which is cut at the surface's width."""

    parts: Sequence["str | Text | Elapsed | Button"]
    """Given as arguments. None is left out."""

    def __init__(self, *parts: "str | Text | Elapsed | Button | None") -> None:
        object.__setattr__(self, "parts", [part for part in parts if part is not None])


@dataclass(frozen=True, slots=True, init=False)
class Column:
    """Views one below the other."""

    parts: Sequence["View"]
    """Given as arguments. None is left out."""
    limit: int | None
    """Show this many, and "+N more" for the rest."""

    def __init__(self, *parts: "View | None", limit: int | None = None) -> None:
        object.__setattr__(self, "parts", [part for part in parts if part is not None])
        object.__setattr__(self, "limit", limit)


@dataclass(frozen=True, slots=True)
class Table:
    """Text in aligned columns."""

    header: Sequence[str]
    """The columns' titles."""
    rows: Sequence[Sequence[object]]
    """Each cell is shown as `str` gives it."""


View: TypeAlias = str | Text | Elapsed | Button | Row | Column | Table
"""Anything that `band`, `pane` and `card` can return."""
