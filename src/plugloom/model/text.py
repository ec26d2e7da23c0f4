"""Make other people's text safe to show and to store."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from rich.cells import cell_len, set_cell_size

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# Controls, lone surrogates, and the marks that reorder what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    """Text with nothing left in it that a terminal would obey. Line breaks stay."""
    return text if text.isprintable() else _UNSAFE.sub("", _ESCAPES.sub("", text)).replace("\t", "  ")


def one_line(text: str, width: int) -> str:
    """Text on one line, cut with … to a display width. A Chinese character counts as two."""
    line = " ".join(clean(text[: width * 8]).split())
    return line if cell_len(line) <= width else set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def estimate_tokens(text: str) -> int:
    """An estimate, and to be shown as one: a token for every four bytes."""
    return -(-len(text.encode(errors="replace")) // 4)


def duration(seconds: float) -> str:
    """A span of time in short: `9s`, `4m 05s`, `1h 02m`."""
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def suggest(wrong: str, right: Iterable[str]) -> str:
    """A sentence that names the nearest right words, or all of them if none is near."""
    words = list(right)
    near = get_close_matches(wrong, words) or [word for word in words if wrong.lower() in word.lower()][:3]
    if near:
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from: {', '.join(words[:30])}." if words else "There are none."
