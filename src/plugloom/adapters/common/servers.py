"""The MCP servers in a CLI's own settings, for `plugloom mcp import`. The files are only ever read.

A CLI with a folder of its own says where they are, and how it spells them, in its `servers.py`.
"""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from plugloom.model.jsonc import strict_json

from .files import section, strings
from .records import Json

_VARIABLE = re.compile(r"\$?\{env:(\w+)\}|^(Bearer )?\$([A-Z_][A-Z0-9_]*)$")
_MILLISECONDS_FROM = 1000
"""A bare `timeout` of unknown origin that is this large counts milliseconds."""


@dataclass
class Entry:
    """One server, under the names that plugloom has for its fields."""

    name: str
    source: str
    fields: Json = field(default_factory=dict)
    off: bool = False
    """The person has switched it off there."""
    dropped: list[str] = field(default_factory=list)
    """What the source says that plugloom cannot honour."""
    problem: str = ""

    def withhold(self, tool: str) -> None:
        self.fields["without_tools"] = [*self.fields.get("without_tools", ()), tool]


@dataclass
class Search:
    """One look through the CLIs' settings, for a project and an environment."""

    project: Path
    env: Mapping[str, str]
    unread: list[str] = field(default_factory=list)
    """A line on each file that cannot be read."""

    def home(self, variable: str = "", otherwise: str = "") -> Path:
        """The folder that a variable names, or else one in the home folder."""
        home = self.env.get("HOME") or str(Path.home())
        return Path(home, (self.env.get(variable) or otherwise).removeprefix("~/"))

    def read(self, file: Path) -> Mapping[str, Any]:
        try:
            text = file.read_text("utf-8-sig") if file.is_file() else ""
            if file.suffix == ".toml":
                return tomllib.loads(text)
            return section(json.loads(strict_json(text).strip() or "{}"))
        except (OSError, ValueError, RecursionError) as error:
            self.unread.append(f"{file} cannot be read: {error}")
            return {}


Finder = Callable[[Search], Iterator[Entry]]


def entries_in(table: Mapping[str, Any], source: Path | str, *, timeouts_a_second: int | None = None) -> list[Entry]:
    """The servers in a table of them. `timeouts_a_second` is 1000 for a CLI whose `timeout` counts milliseconds."""
    entries = []
    for name, written in table.items():
        if isinstance(written, dict) and written.keys() & {"command", "url", "httpUrl", "serverUrl", "args", "type"}:
            entries.append(entry := Entry(name, str(source)))
            try:
                _translate(entry, dict(written), timeouts_a_second)
            except (ValueError, TypeError, AttributeError):
                entry.problem = "One of its fields is of the wrong type."
    return entries


def apply_rules(entries: Sequence[Entry], permissions: Mapping[str, Any]) -> None:
    """Keep the denials among rules of the form `mcp__server__tool`, so that they hold in every CLI."""
    for entry in entries:
        naming = re.compile(rf"mcp__{re.escape(entry.name)}(?:__(?P<tool>.+))?")
        for rule in strings(permissions.get("deny")):
            if named := naming.fullmatch(rule):
                entry.withhold(named["tool"] or "*")


def apply_lists(entries: Sequence[Entry], lists: Mapping[str, Any]) -> None:
    """Switch servers off as the lists `allowed` and `excluded` say."""
    for entry in entries:
        is_allowed = "allowed" not in lists or entry.name in strings(lists["allowed"])
        entry.off |= entry.name in strings(lists.get("excluded")) or not is_allowed


def of_small_clis(search: Search) -> Iterator[Entry]:
    """Crush, Cursor, Droid, Kimi, OpenHands and Cline."""
    crush = search.home("XDG_CONFIG_HOME", ".config") / "crush/crush.json"
    yield from entries_in(section(search.read(crush), "mcp"), crush, timeouts_a_second=1)
    own = (".cursor", ".factory", ".kimi", ".kimi-code", ".openhands")
    cline = search.home() / ".cline/data/settings/cline_mcp_settings.json"
    for file in (*(search.home() / name / "mcp.json" for name in own), cline, search.project / ".cursor/mcp.json"):
        yield from entries_in(section(search.read(file), "mcpServers"), file)


def _translate(entry: Entry, written: Json, timeouts_a_second: int | None) -> None:
    """Each CLI spells the same few facts in its own way. What is understood is taken out of `written`."""
    kind = _take(written, "type", "transport")
    if url := _take(written, "httpUrl", "url", "serverUrl"):
        entry.fields = {"url": _text(url), "sse": kind == "sse", "headers": _headers(written), **_oauth(written)}
    else:
        entry.fields = {"command": _command(written), "env": _env(written), "cwd": _take(written, "cwd") or ""}
    only = _take(written, "enabled_tools", "enabledTools", "includeTools", "tools")
    if only is not None and only != ["*"]:
        entry.fields["tools"] = only
    entry.fields["without_tools"] = _take(written, "disabled_tools", "disabledTools", "excludeTools") or []
    if seconds := _seconds(written, timeouts_a_second):
        entry.fields["timeout"] = seconds
    entry.off = _take(written, "enabled") is False
    entry.off |= _take(written, "disabled") is True
    _take(written, "description")
    entry.dropped = [key for key, value in written.items() if value]


def _take(written: Json, *spellings: str) -> Any:
    return next((written.pop(key) for key in spellings if key in written), None)


def _command(written: Json) -> list[str]:
    command, args = _take(written, "command") or [], _take(written, "args") or []
    if not isinstance(args, list):
        raise TypeError
    if isinstance(command, str):
        command = [command.strip()] if args or os.path.exists(command) else shlex.split(command)
    if not command:
        return []
    return [_text(word) for word in (*command, *args)]


def _env(written: Json) -> dict[str, str]:
    passed = {name: f"${{{name}:-}}" for name in strings(_take(written, "env_vars"))}
    return passed | {name: _text(value) for name, value in (_take(written, "env", "environment") or {}).items()}


def _headers(written: Json) -> dict[str, str]:
    headers = {name: _text(value) for name, value in (_take(written, "headers", "http_headers") or {}).items()}
    headers |= {header: f"${{{name}}}" for header, name in (_take(written, "env_http_headers") or {}).items()}
    if variable := _take(written, "bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    return headers


def _oauth(written: Json) -> Json:
    oauth = dict(section(_take(written, "oauth")))
    scopes = _take(oauth, "scopes", "scope") or _take(written, "scopes") or []
    fields = {
        "client_id": _text(_take(oauth, "clientId", "client_id") or _take(written, "oauthClientId") or ""),
        "client_secret": _text(_take(oauth, "clientSecret", "client_secret") or ""),
        "scopes": scopes.split() if isinstance(scopes, str) else scopes,
    }
    written |= {f"oauth.{key}": value for key, value in oauth.items() if key != "enabled"}
    return fields


def _seconds(written: Json, timeouts_a_second: int | None) -> float:
    """One limit covers a server's start and its calls here, so a limit on the start can only lengthen it."""
    seconds = float(_take(written, "tool_timeout_sec") or 0)
    if timeout := float(_take(written, "timeout") or 0):
        likely = 1000 if timeout >= _MILLISECONDS_FROM else 1
        seconds = timeout / (timeouts_a_second or likely)
    to_start = float(_take(written, "startup_timeout_sec") or float(_take(written, "startup_timeout_ms") or 0) / 1000)
    if to_start:
        return max(seconds or 120, to_start)
    return seconds


def _text(value: object) -> str:
    """With a variable written as `${NAME}`."""
    if not isinstance(value, str):
        return json.dumps(value)
    return _VARIABLE.sub(lambda named: f"{named[2] or ''}${{{named[1] or named[3]}}}", value)
