"""The settings between two `---` lines at the top of a Markdown file.

They are meant to be YAML, but people write `description: Use it: when…` all the time, and the CLIs take that.
"""

import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

_KEY = re.compile(r"""(?P<quote>["']?)(?P<key>[A-Za-z_][\w.-]*)(?P=quote)[ \t]*:(?!//)(?P<value>.*)""")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}


class BadFrontMatter(ValueError):
    """Front matter that is missing or cannot be read. The message starts with the line's number."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


class Field(NamedTuple):
    text: str
    line: int


@dataclass(frozen=True)
class FrontMatter:
    """A Markdown file, split at its two `---` lines."""

    head: str
    """The text between the two lines."""
    first_line: int
    """The number of the head's first line in the file."""
    body: str
    """The text below them."""

    @classmethod
    def split(cls, text: str) -> "FrontMatter":
        """Raises `BadFrontMatter` if the text has none."""
        lines = re.split(r"\r\n?|\n", text)
        start = next((at for at, line in enumerate(lines) if line.strip()), 0)
        if lines[start].strip() != "---":
            raise BadFrontMatter(start + 1, "there is no front matter. Start with ---, then the keys, then ---.")
        end = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), None)
        if end is None:
            raise BadFrontMatter(start + 1, "the front matter that starts here is never closed with ---.")
        return cls("\n".join(lines[start + 1 : end]), start + 2, "\n".join(lines[end + 1 :]).strip())

    def fields(self) -> dict[str, Field]:
        """The top-level keys in lower case, each with its value as one line of text. Raises `BadFrontMatter`."""
        entries = _entries(textwrap.dedent(self.head).split("\n"), self.first_line)
        return {entry.key: Field(_value(entry), entry.line) for entry in entries}


class _Entry(NamedTuple):
    key: str
    line: int
    text: list[str]


def _entries(lines: list[str], first: int) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(lines, first):
        last = entries[-1] if entries else None
        keyed = _KEY.fullmatch(line)
        if keyed and not (last and _unclosed(last) and keyed["key"] not in ("name", "description")):
            entries.append(_Entry(keyed["key"].lower(), number, [keyed["value"].strip()]))
        elif not line.strip() or line.startswith("#") or (last is None and line.lstrip().startswith("#")):
            continue
        elif last and (line[0] in " \t-]}" or last.key == "description" or _unclosed(last)):
            if last.key == "name" and last.text[0][:1] not in ("", "|", ">") and _KEY.fullmatch(line.strip()):
                raise BadFrontMatter(number, "this key is indented, so it reads as part of the name.")
            last.text.append(line)
        else:
            raise BadFrontMatter(number, "expected `key: value`.")
    return entries


def _unclosed(entry: _Entry) -> str:
    """The quote or bracket that opens the value, if nothing closes it."""
    opener = entry.text[0][:1]
    return opener if opener in _CLOSERS and _CLOSERS[opener] not in "".join(entry.text)[1:] else ""


def _value(entry: _Entry) -> str:
    """On one line. Bare text is taken as it stands, with its colons and its #."""
    if opener := _unclosed(entry):
        raise BadFrontMatter(entry.line, f"the {opener} that opens `{entry.key}` is never closed.")
    marker = re.fullmatch(r"[|>][+\-\d]{0,2}(\s+#.*)?", entry.text[0])
    text = " ".join(" ".join(entry.text[bool(marker) :]).split())
    if text[:1] in ('"', "'") and not marker:
        import yaml  # most skills need none of it, and the host reads them all when it starts

        with suppress(yaml.YAMLError):
            if isinstance(unquoted := yaml.load(text, yaml.BaseLoader), str):
                return " ".join(unquoted.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
        return text[1:-1] if text[0] == text[-1] else text
    return text
