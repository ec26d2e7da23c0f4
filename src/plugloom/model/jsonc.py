"""JSON as people save it. What is not JSON becomes blanks, so that a fault keeps its line and column."""

import re

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<blank>(?://|#|```)[^\r\n]*|/\*.*?(?:\*/|\Z)|[\ufeff\xa0\x1a])", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<blank>,)(?=\s*+[\]}}])", re.DOTALL)
_JAVASCRIPT_COMMENT = re.compile(rf"(?P<string>{_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)


def strict_json(text: str) -> str:
    """JSON text without its comments, trailing commas, BOM or code fence. Every other character stays where it was."""
    return _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))


def without_comments(text: str) -> str:
    """Forgives `//` and `/* */` only, for a CLI's settings: a file that the CLI rejects must not count as read."""
    return _JAVASCRIPT_COMMENT.sub(r"\g<string>", text)


def _blank(found: re.Match[str]) -> str:
    return re.sub(".", " ", found[0]) if found["blank"] else found[0]
