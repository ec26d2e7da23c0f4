"""The front matter of a hookify file. It looks like YAML, but its patterns are bare text that YAML would refuse."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from plugloom import BadFrontMatter, FrontMatter

from ..problems import RuleError

_ENTRY = re.compile(r"(?P<indent>\s*+)(?P<dash>-\s++)?(?:(?P<key>[\w-]++)[ \t]*+:)?\s*+(?P<value>.*)")
_QUOTED = re.compile(r"""(["'])(.*)\1|(["'])(.*?)\3\s++#.*""")
_NEXT_INLINE = re.compile(r",\s*+(?=(?:field|operator|pattern):)")
_ITEM = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_BLOCK_MARKS = {"|", "|-", "|+", ">", ">-", ">+"}


@dataclass(slots=True)
class Value:
    """What follows a key: text, or the items of a list. An item that is bare text has the key ""."""

    written: str
    line: int
    column: int
    items: list[dict[str, "Value"]] = field(default_factory=list)

    @property
    def text(self) -> str:
        quoted = _QUOTED.fullmatch(self.written)
        return (quoted[2] or quoted[4] or "") if quoted else self.written

    @property
    def listed(self) -> list["Value"]:
        """The items of `["a", "b"]`, or else itself: `[ab]` is a pattern."""
        if not re.fullmatch(rf"\[\s*+(?:(?:{_ITEM})\s*+(?:,\s*+|(?=\]))|(?!))*+\]", self.written):
            return [self]
        return [Value(item[0], self.line, self.column + item.start()) for item in re.finditer(_ITEM, self.written)]

    @property
    def content(self) -> list[object]:
        """All that it says, without its place."""
        return [self.written, *({key: value.written for key, value in item.items()} for item in self.items)]

    @property
    def word(self) -> str:
        """The text of a value that is no pattern, where # can only start a comment."""
        return self.text.partition(" #")[0].strip()


def split(text: str) -> tuple[dict[str, Value], str]:
    """The keys between the two `---` lines, and the message below them."""
    try:
        front = FrontMatter.split(text)
    except BadFrontMatter:
        fix = "Start the file with ---, then name, event and pattern, then --- again."
        raise RuleError("Load", "there is no front matter, so this is not a rule", fix) from None
    return _keys(front.head.split("\n"), front.first_line), front.body


def _keys(lines: list[str], first_line: int) -> dict[str, Value]:
    start, end = 0, len(lines)
    keys: dict[str, Value] = {}
    items: list[dict[str, Value]] = []
    while start < end:
        entry, start = _ENTRY.match(lines[start].rstrip()), start + 1
        if not entry or not (entry["key"] or entry["dash"]):
            continue
        value = Value(entry["value"], first_line + start - 1, entry.start("value") + 1)
        if value.written in _BLOCK_MARKS:
            body = _indented((lines[at] for at in range(start, end)), entry.start("key"))
            start += len(body)
            value.written = ("\n" if "|" in value.written else " ").join(map(str.strip, body)).strip()
        if entry["dash"]:
            items.append(_item(entry["key"], value))
        elif entry["indent"] and items:
            items[-1][entry["key"]] = value
        else:
            keys[entry["key"]], items = value, value.items
    return keys


def _indented(lines: Iterable[str], beyond: int) -> list[str]:
    return list(takewhile(lambda line: not line[: beyond + 1].strip(), lines))


def _item(key: str | None, value: Value) -> dict[str, Value]:
    """A list item, which may be a whole condition: `- field: command, operator: contains, pattern: x`."""
    if not key and not re.fullmatch(r"\{\s*\w+:.*\}", value.written):
        return {"": value}
    line = f"{key}:{value.written}" if key else value.written[1:-1]
    pairs = (part.partition(":") for part in _NEXT_INLINE.split(line))
    return {name.strip(): Value(text.strip(), value.line, value.column) for name, _, text in pairs}
