"""Turn a view into the plain lines that every surface draws, and share out a band's rows.

A drawing is `{"lines": [...], "more": N}`. A line is one of
    {"type": "text", "text", "color"?, "bold"?, "dim"?}     it wraps
    {"type": "row", "parts": [text | elapsed | button]}     one line, cut at the width
    {"type": "table", "header": [...], "rows": [[...]]}
with the parts {"type": "elapsed", "since", "color"?, "dim"?} and {"type": "button", "id", "label", "key"?}.
"""

import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from rich.cells import cell_len, set_cell_size

from .text import clean, duration, one_line
from .views import Button, Color, Column, Elapsed, Row, Table, Text, View

Json = dict[str, Any]

MAX_LINES = 200
MAX_PARTS = 24
MAX_TEXT = 2000
_DIALOG_KEYS = string.digits + "jkny"
_COLORS = get_args(Color)


@dataclass(slots=True)
class Drawing:
    """A view, made safe to show. `more` counts the lines that were left out at its end."""

    lines: list[Json] = field(default_factory=list)
    more: int = 0
    buttons: dict[str, Callable[[], object]] = field(default_factory=dict)

    def json(self) -> Json:
        return {"lines": self.lines, "more": self.more}


def draw(view: View | Sequence[View], prefix: str, *, keys: str = "") -> Drawing:
    """Raises TypeError on what is no view. Button ids start with `prefix`, and only those in `keys` keep their key."""
    drawing = Drawing()

    def part(item: object, inline: bool = True) -> Json:
        match item:
            case str():
                return part(Text(item), inline)
            case Text():
                text = clean(item.text[:MAX_TEXT])
                return {"type": "text", "text": text.replace("\n", " ") if inline else text, **_style(item)}
            case Elapsed():
                return {"type": "elapsed", "since": float(item.since), **_style(item)}
            case Button():
                label = one_line(item.label, 200)
                name = f"{prefix}/{one_line(item.id or label, 80)}"
                name += f"/{len(drawing.buttons)}" if name in drawing.buttons else ""
                drawing.buttons[name] = item.handler
                key = (item.key or "").lower()
                usable = len(key) == 1 and key in keys
                return {"type": "button", "id": name, "label": label, **({"key": key} if usable else {})}
        raise TypeError(f"a view cannot hold {type(item).__name__} here")

    def add(item: object) -> None:
        if isinstance(item, list | tuple):
            item = Column(*item)
        if isinstance(item, Column):
            shown = item.parts[: min(MAX_LINES, MAX_LINES if item.limit is None else item.limit)]
            for inner in shown:
                add(inner)
            drawing.more += len(item.parts) - len(shown)
        elif len(drawing.lines) >= MAX_LINES:
            drawing.more += 1
        else:
            if drawing.more:  # a limit in the middle of the view
                drawing.lines.append(_more(drawing.more))
                drawing.more = 0
            drawing.lines.append(line(item))

    def line(item: object) -> Json:
        if isinstance(item, Table):
            rows = [item.header, *item.rows[:MAX_LINES]]
            header, *cells = [[one_line(str(cell), 120) for cell in row[:MAX_PARTS]] for row in rows]
            return {"type": "table", "header": header, "rows": cells}
        if isinstance(item, str | Text):
            return part(item, inline=False)
        parts = item.parts[:MAX_PARTS] if isinstance(item, Row) else [item]
        return {"type": "row", "parts": [part(inner) for inner in parts]}

    add(view)
    return drawing


def safe_keys(view: str, *, at_rest: bool) -> str:
    """The keys that a band or a pane may offer. A permission dialog replaces either, and takes the next key."""
    if view == "band":
        return string.digits * at_rest
    return "".join(key for key in string.digits + string.ascii_lowercase if at_rest or key not in _DIALOG_KEYS)


def for_terminal(drawing: Drawing) -> list[Json]:
    """Its lines with tables laid out as rows, and "+N more" at the end."""
    return [*_without_tables(drawing.lines), *([_more(drawing.more)] if drawing.more else [])]


def share(drawings: Sequence[Drawing], rows: int, columns: int) -> list[list[Json]]:
    """Fit bands into `rows`, the first served first. One that is cut ends in "+N more"; one with no room is empty."""
    fitted = []
    for drawing in drawings:
        lines = list(_without_tables(drawing.lines))
        heights = [_height(line, columns) for line in lines]
        kept = len(lines)
        while kept and sum(heights[:kept]) + bool(drawing.more or kept < len(lines)) > rows:
            kept -= 1
        more = drawing.more + len(lines) - kept
        fitted.append([*lines[:kept], *([_more(more)] if more and kept else [])])
        rows -= sum(heights[:kept]) + bool(more and kept)
    return fitted


def height(drawing: Drawing, columns: int) -> int:
    """The rows that it takes in a terminal."""
    return sum(_height(line, columns) for line in for_terminal(drawing))


def as_text(drawing: Drawing, now: float) -> str:
    """For surfaces that show only text, and for tests."""

    def text(part: Json) -> str:
        match part["type"]:
            case "row":
                return "".join(map(text, part["parts"]))
            case "elapsed":
                return duration(abs(now - part["since"]))
            case "button":
                return f"{part['key']}: {part['label']}" if "key" in part else f"[{part['label']}]"
        return str(part["text"])

    return "\n".join(map(text, for_terminal(drawing)))


def _style(item: Text | Elapsed) -> Json:
    if item.color is not None and item.color not in _COLORS:
        raise TypeError(f"{item.color!r} is no colour; choose from {', '.join(_COLORS)}")
    style = {"color": item.color, "bold": bool(getattr(item, "bold", False)), "dim": bool(item.dim)}
    return {name: value for name, value in style.items() if value}


def _more(count: int) -> Json:
    return {"type": "row", "parts": [{"type": "text", "text": f"+{count} more", "dim": True}]}


def _without_tables(lines: list[Json]) -> Iterator[Json]:
    for line in lines:
        if line["type"] != "table":
            yield line
            continue
        rows = [line["header"], *line["rows"]]
        widths = [max(cell_len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows)))]
        for row in rows:
            text = "  ".join(map(set_cell_size, row, widths)).rstrip()
            yield {
                "type": "row",
                "parts": [{"type": "text", "text": text, **({"dim": True} if row is rows[0] else {})}],
            }


def _height(line: Json, columns: int) -> int:
    if line["type"] != "text":
        return 1
    usable = max(columns - 8, 10)  # wrapping at words leaves the ends of lines empty
    return sum(max(1, -(-cell_len(piece) // usable)) for piece in line["text"].split("\n"))
