"""Plain help for reading prompts and answers."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?;？])(?<!/\.\.\.)\s+|[\n。！；]")
"""Not within `go test ./... passes`."""
_LONGEST_SENTENCE = 500


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def sentences(text: str) -> list[str]:
    return [sentence[:_LONGEST_SENTENCE] for sentence in _SENTENCE_END.split(text) if sentence.strip()]
