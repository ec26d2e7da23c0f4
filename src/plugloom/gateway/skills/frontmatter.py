"""A `SKILL.md`'s front matter. It is meant to be YAML, but people write `description: Use it: when…` all the time."""

import re
import textwrap
from contextlib import suppress
from typing import NamedTuple

_KEY = re.compile(r"""(?P<quote>["']?)(?P<key>[A-Za-z_][\w.-]*)(?P=quote)[ \t]*:(?!//)(?P<value>.*)""")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}


class Broken(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


class Parsed(NamedTuple):
    name: str
    description: str
    body: str


class _Entry(NamedTuple):
    key: str
    line: int
    text: list[str]


def parse(content: bytes) -> Parsed:
    try:
        lines = re.split(
            r"\r\n?|\n", content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        )
    except UnicodeDecodeError as error:
        raise Broken(content.count(b"\n", 0, error.start) + 1, "this is not UTF-8 text.") from None
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[start].strip() != "---":
        raise Broken(start + 1, "there is no front matter. Start with ---, then name: and description:, then ---.")
    end = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), None)
    if end is None:
        raise Broken(start + 1, "the front matter that starts here is never closed with ---.")
    entries = _entries(textwrap.dedent("\n".join(lines[start + 1 : end])).split("\n"), start + 2)
    values = {entry.key: (_value(entry), entry.line) for entry in entries}
    description, line = values.get("description", ("", start + 1))
    if not description:
        raise Broken(line, "there is no description, and the model needs one to know when to load the skill.")
    extra = [values[key][0] for key in ("when_to_use", "when-to-use") if key in values]
    name = values.get("name", ("", 0))[0].partition(" #")[0]
    return Parsed(name, " ".join([description, *extra]), "\n".join(lines[end + 1 :]).strip())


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
                raise Broken(number, "this key is indented, so it reads as part of the name.")
            last.text.append(line)
        else:
            raise Broken(number, "expected `key: value`.")
    return entries


def _unclosed(entry: _Entry) -> str:
    """The quote or bracket that opens the value, if nothing closes it."""
    opener = entry.text[0][:1]
    return opener if opener in _CLOSERS and _CLOSERS[opener] not in "".join(entry.text)[1:] else ""


def _value(entry: _Entry) -> str:
    """On one line. Bare text is taken as it stands, with its colons and its #."""
    if opener := _unclosed(entry):
        raise Broken(entry.line, f"the {opener} that opens `{entry.key}` is never closed.")
    marker = re.fullmatch(r"[|>][+\-\d]{0,2}(\s+#.*)?", entry.text[0])
    text = " ".join(" ".join(entry.text[bool(marker) :]).split())
    if text[:1] in ('"', "'") and not marker:
        import yaml  # most skills need none of it, and the host reads them all when it starts

        with suppress(yaml.YAMLError):
            if isinstance(unquoted := yaml.load(text, yaml.BaseLoader), str):
                return " ".join(unquoted.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())
        return text[1:-1] if text[0] == text[-1] else text
    return text
