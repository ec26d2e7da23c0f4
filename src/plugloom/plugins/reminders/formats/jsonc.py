"""JSON as people save it: with a BOM, comments, trailing commas or a code fence. It knows where each value stands."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from plugloom import strict_json

from ..problems import Place, RuleError

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_TOKEN = re.compile(rf'{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}"]+', re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_FIXES = {
    "Invalid \\": "JSON writes each backslash twice: \\\\d, \\\\s, \\\\. and so on.",
    "Expecting ','": 'Add the missing comma or bracket; a quote inside a string is written \\".',
    "Expecting ':'": "Put a colon after the key.",
    "Expecting property": 'Put the key in straight double quotes: "key".',
    "Expecting value": 'Write a value here; text goes in straight double quotes: "text".',
    "Extra data": 'The file holds one object: {"rules": [...]}.',
    "Unterminated": "Close the string with a double quote.",
}


@dataclass(slots=True)
class Span:
    """Where a value starts and ends, and where its key starts."""

    key: int
    start: int
    end: int


@dataclass(slots=True)
class _Open:
    place: Place
    is_list: bool
    count: int = 0
    key: re.Match[str] | None = None


@dataclass
class Document:
    text: str
    _repeated: list[Place] = field(default_factory=list)
    _has_repeats: bool = False

    @cached_property
    def plain(self) -> str:
        """The text as strict JSON, with every character where it was."""
        return strict_json(self.text)

    def parse(self) -> Any:
        if not self.plain.strip():
            raise RuleError("Load", "the file is empty", 'For no rules, write {"rules": []}.')
        try:
            return json.loads(self.plain, strict=False, object_pairs_hook=self._object)
        except json.JSONDecodeError as error:
            fix = next((fix for start, fix in _FIXES.items() if error.msg.startswith(start)), "")
            if error.pos >= len(self.plain.rstrip()):
                fix = "The file ends too soon: close each bracket and brace."
            cause = error.msg.removesuffix(" starting at")
            raise RuleError("Load", f"not JSON: {cause[0].lower()}{cause[1:]}", fix, error.pos) from None
        except (RecursionError, ValueError):
            raise RuleError("Load", "a value is nested too deeply, or a number is too long") from None

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        self._has_repeats |= len(members) < len(pairs)
        return members

    def repeated_keys(self) -> list[Place]:
        """The keys that an object gives twice, in a document that was parsed."""
        return self._repeated if self._has_repeats and self.spans else []

    @cached_property
    def spans(self) -> dict[Place, Span]:
        """Every value of a document that parses."""
        spans: dict[Place, Span] = {}
        stack: list[_Open] = []
        for token in _TOKEN.finditer(self.plain):
            if token[0] in "]}":
                spans[stack.pop().place].end = token.end()
                continue
            place: Place = ()
            key = token
            if stack and stack[-1].is_list:
                place = (*stack[-1].place, stack[-1].count)
                stack[-1].count += 1
            elif stack and stack[-1].key is None:
                stack[-1].key = token
                continue
            elif stack:
                key, stack[-1].key = stack[-1].key or token, None
                place = (*stack[-1].place, json.loads(key[0], strict=False))
            if place in spans and not any(place[: len(known)] == known for known in self._repeated[-1:]):
                self._repeated.append(place)
            spans[place] = Span(key.start(), token.start(), token.end())
            if token[0] in "[{":
                stack.append(_Open(place, token[0] == "["))
        return spans

    def nearest(self, place: Place) -> tuple[Place, Span]:
        """The value at `place`, or else the closest one around it."""
        while place not in self.spans:
            place = place[:-1]
        return place, self.spans[place]

    def inside(self, span: Span, characters: int) -> int:
        """Where a string's nth character stands, counting past its escapes."""
        written = re.findall(r"\\u....|\\.|.", self.text[span.start + 1 : span.end - 1], re.DOTALL)
        return span.start + 1 + sum(map(len, written[:characters]))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]
