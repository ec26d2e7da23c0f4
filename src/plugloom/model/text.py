"""Make other people's text safe to show and to store."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from rich.cells import cell_len, set_cell_size

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# Controls, lone surrogates, and the marks that reorder what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECRET_NAME = r"(?:key|token|secret|passw(?:or)?d|passphrase|credentials?|(?<=[_-])(?:pass|pwd))"
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_SECRETS = re.compile(
    rf"""(?<=PRIVATE\ KEY-----)[\s\w+/=\\]{{16,}}
    | (?P<scheme>\b(?:bearer|basic|token)\ +)(?=[\w.~+/=-]{{0,200}}[\d=])[\w.~+/=-]{{8,}}
    | (?P<header>\b(?:authorization|cookie):\ *)[^\n"']+
    | (?P<login>://[^\s:/@]{{0,100}}:)[^\s/@]+(?=@)
    | (?P<user>\s(?:-u|--user)[\ =]["']?[^\s:]{{1,100}}:)[^\s"']+
    | (?P<flag>--[\w-]{{0,30}}{_SECRET_NAME}\ +)(?!-){_VALUE}
    | (?P<name>{_SECRET_NAME}["']?\ ?[=:]\ ?){_VALUE}
    | \b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|pypi-)[\w-]{{16,}}
    | \b(?-i:(?:AKIA|ASIA)[A-Z0-9]{{16}}|AIza[\w-]{{30,}}|eyJ[\w-]{{8,}}(?:\.[\w-]+){{0,2}})""",
    re.IGNORECASE | re.VERBOSE,
)
# Whatever the pattern matches holds one of these, and looking for them takes a tenth of the time.
_HINTS = (
    *("key", "token", "secret", "pass", "pwd", "credential", "bearer", "basic", "authorization", "cookie", "://", "-u"),
    *("k-", "_", "glpat-", "xox", "pypi-", "akia", "asia", "aiza", "eyj"),
)


def clean(text: str) -> str:
    """Text with nothing left in it that a terminal would obey. Line breaks stay."""
    return text if text.isprintable() else _UNSAFE.sub("", _ESCAPES.sub("", text)).replace("\t", "  ")


def one_line(text: str, width: int) -> str:
    """Text on one line, cut with … to a display width. A Chinese character counts as two."""
    line = " ".join(clean(text[: width * 8]).split())
    return line if cell_len(line) <= width else set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def mask_secrets(text: str) -> str:
    """Text with what looks like a key, token or password replaced by `[masked]`."""
    if not any(map(text.lower().__contains__, _HINTS)):
        return text
    return _SECRETS.sub(lambda found: (found[found.lastgroup] if found.lastgroup else "") + "[masked]", text)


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
