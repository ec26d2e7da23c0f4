"""JSON as people save it. What is not JSON becomes blanks, so that a fault keeps its line and column."""

import re

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<blank>(?://|#|```)[^\r\n]*|/\*.*?(?:\*/|\Z)|[\ufeff\xa0\x1a])", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<blank>,)(?=\s*+[\]}}])", re.DOTALL)


def strict_json(text: str) -> str:
    """JSON text without its comments, trailing commas, BOM or code fence. Every other character stays where it was."""
    return _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))


def _blank(found: re.Match[str]) -> str:
    return re.sub(".", " ", found[0]) if found["blank"] else found[0]
