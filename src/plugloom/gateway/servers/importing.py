"""Servers to import: those that the adapters find in their CLIs' settings, or pasted ones."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from plugloom import adapters
from plugloom.adapters.common.files import section
from plugloom.adapters.common.servers import Entry, Search, entries_in
from plugloom.model.errors import Refused
from plugloom.model.jsonc import strict_json

from ..registry import as_name
from .spec import Server

_TABLES = ("mcpServers", "mcp_servers", "servers", "mcp")
_UNFILLED = re.compile(r"\$\{input:[^}]*\}|\{file:[^}]*\}|\$\{workspaceFolder\}")


class Found(NamedTuple):
    name: str
    source: str
    server: Server | None
    problem: str | None
    off: bool
    dropped: Sequence[str]


def in_files(project: Path, env: Mapping[str, str]) -> tuple[list[Found], list[str]]:
    """The servers, each once, and a line on each file that cannot be read."""
    search = Search(project, env)
    found = _distinct(entry for find in adapters.server_finders() for entry in find(search))
    return found, list(dict.fromkeys(search.unread))


def in_text(text: str) -> list[Found]:
    """The usual `mcpServers` object, with or without that name and the braces around it."""
    text = re.sub(r"^```\w*|```$", "", text.strip("\ufeff \t\r\n")).strip()
    try:
        settings = section(json.loads(strict_json(f"{{{text}}}" if text.startswith('"') else text)))
    except (ValueError, RecursionError) as error:
        raise Refused(f"That is not JSON: {error}.", field="text") from None
    table = next(filter(None, (section(settings, name) for name in _TABLES)), settings)
    entries = entries_in(table, "pasted")
    if not entries:
        example = '{"mcpServers": {"NAME": {"command": "…"}}}'
        raise Refused(f"That names no server. It should look like {example}.", field="text")
    return _distinct(entries)


def _checked(entry: Entry) -> Found:
    server, problem = None, entry.problem or None
    if not problem:
        try:
            server = Server.checked(**entry.fields)
        except Refused as refusal:
            problem = str(refusal)
    if server and (unfilled := _UNFILLED.search(server.model_dump_json())):
        problem = f"Put a value or ${{VARIABLE}} in place of {unfilled[0]}."
    return Found(as_name(entry.name) or "server", entry.source, server, problem, entry.off, entry.dropped)


def _distinct(entries: Iterable[Entry]) -> list[Found]:
    """Two CLIs often have the same server. Two that share only a name get a number."""
    kept: dict[str, Found] = {}
    for found in map(_checked, entries):
        name, number = found.name, 1
        while name in kept and kept[name].server != found.server:
            number += 1
            name = f"{found.name[:60]}-{number}"
        first = kept.get(name, found)
        dropped = list(dict.fromkeys([*first.dropped, *found.dropped]))
        kept[name] = first._replace(name=name, off=first.off and found.off, dropped=dropped)
    return list(kept.values())
