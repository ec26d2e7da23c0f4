"""Make other people's text safe to show and to store."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from rich.cells import cell_len, set_cell_size

from .secrets import mask_secrets

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# Controls, lone surrogates, and the marks that reorder what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_SECRET = 2000
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) *")


def clean(text: str) -> str:
    """Text with nothing left in it that a terminal would obey. Line breaks stay."""
    return text if text.isprintable() else _UNSAFE.sub("", _ESCAPES.sub("", text)).replace("\t", "  ")


def spelt_out(text: str) -> str:
    """As `clean`, for text that a person is to approve: what would not show is written as an escape, not dropped."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(one if one.isprintable() or one in "\n\t" else ascii(one)[1:-1] for one in text)


def one_line(text: str, width: int) -> str:
    """Text on one line, cut with … to a display width. A Chinese character counts as two."""
    start = text[: width * 8]  # enough to fill the line, however long the text is
    line = " ".join(clean(start).split())
    if cell_len(line) <= width and start == text:
        return line
    return set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def excerpt(text: str, length: int) -> str:
    """The start of a text, to store or to show. Secrets are masked before the cut, which ends in …"""
    start = text[: length + _LONGEST_SECRET]
    masked = mask_secrets(clean(start))
    if start != text:  # whatever straddles that first cut may be half a secret
        masked = masked[: max(len(masked) - _LONGEST_SECRET // 4, 0)] + "…"
    return masked if len(masked) <= length else masked[: length - 1] + "…"


def estimate_tokens(text: str) -> int:
    """An estimate, and to be shown as one: a token for every four bytes."""
    return -(-len(text.encode(errors="replace")) // 4)


def duration(seconds: float) -> str:
    """A span of time in short: `9s`, `4m 05s`, `1h 02m`."""
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    if minutes:
        return f"{minutes}m {seconds:02}s"
    return f"{seconds}s"


def seconds_in(span: str) -> float:
    """A span of time as people type it: `90s`, `20 min`, `1h30m`, `2d`. Raises ValueError on anything else."""
    span = span.strip().lower()
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in _SPAN.findall(span))
    if not seconds or _SPAN.sub("", span):
        raise ValueError(f"{span!r} is no length of time. Write it as 90s, 20m or 1h30m")
    return seconds


def suggest(wrong: str, right: Iterable[str]) -> str:
    """A sentence that names the nearest right words, or all of them if none is near."""
    words = list(right)
    near = get_close_matches(wrong, words) or [word for word in words if wrong.lower() in word.lower()][:3]
    if near:
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from: {', '.join(words[:30])}." if words else "There are none."
