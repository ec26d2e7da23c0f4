"""Find the servers that the person's CLIs have, or read pasted ones. Their files are only ever read."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from plugloom.model.errors import Refused
from plugloom.model.jsonc import strict_json

from ..protocol import Json
from ..shelf import as_name, first_fault
from .spec import Server

# A variable that moves the folder, the folder without it, and the files there.
_OWN_FILES = (
    ("CLAUDE_CONFIG_DIR", "~", ".claude.json"),
    ("CODEX_HOME", "~/.codex", "config.toml"),
    ("QWEN_HOME", "~/.qwen", "settings.json"),
    ("GEMINI_CLI_HOME", "~", ".gemini/settings.json"),
    ("COPILOT_HOME", "~/.copilot", "mcp-config.json"),
    ("XDG_CONFIG_HOME", "~/.config", "opencode/config.json opencode/opencode.json opencode/opencode.jsonc"),
    ("XDG_CONFIG_HOME", "~/.config", "kilo/kilo.json kilo/kilo.jsonc crush/crush.json"),
    ("HOME", "~", ".cursor/mcp.json .factory/mcp.json .kimi/mcp.json .openhands/mcp.json"),
    ("HOME", "~", ".cline/data/settings/cline_mcp_settings.json"),
)
_PROJECT_FILES = (
    *(".mcp.json", ".codex/config.toml", ".qwen/settings.json", ".gemini/settings.json", ".cursor/mcp.json"),
    *("opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc"),
)
_TABLES = ("mcpServers", "mcp_servers", "servers", "mcp")
_VARIABLE = re.compile(r"\$?\{env:(\w+)\}|^(Bearer )?\$([A-Z_][A-Z0-9_]*)$")
_UNFILLED = re.compile(r"\$\{input:[^}]*\}|\{file:[^}]*\}|\$\{workspaceFolder\}")


class Found(NamedTuple):
    name: str
    source: str
    server: Server | None
    problem: str | None = None


def in_files(project: Path, env: Mapping[str, str]) -> tuple[list[Found], list[str]]:
    """The servers, each once, and a line on each file that cannot be read."""
    found: list[Found] = []
    notes = []
    own = [
        Path(os.path.expanduser(env.get(variable) or folder), name)
        for variable, folder, names in _OWN_FILES
        for name in names.split()
    ]
    for file in dict.fromkeys([*own, *(project / name for name in _PROJECT_FILES)]):
        try:
            if file.is_file():
                text = file.read_text("utf-8-sig")
                settings = (
                    tomllib.loads(text) if file.suffix == ".toml" else json.loads(strict_json(text).strip() or "{}")
                )
                for table in (settings, settings.get("projects", {}).get(str(project), {})):
                    found += _servers(_table(table) or {}, str(file))
        except (OSError, ValueError, AttributeError, RecursionError) as error:
            notes.append(f"{file} cannot be read: {error}")
    return _distinct(found), notes


def in_text(text: str) -> list[Found]:
    """The usual `mcpServers` object, with or without that name and the braces around it."""
    text = re.sub(r"^```\w*|```$", "", text.strip("\ufeff \t\r\n")).strip()
    try:
        settings = json.loads(strict_json(f"{{{text}}}" if text.startswith('"') else text))
    except (ValueError, RecursionError) as error:
        raise Refused(f"That is not JSON: {error}.") from None
    table = (_table(settings) or settings) if isinstance(settings, dict) else {}
    if not any(isinstance(entry, dict) and entry for entry in table.values()) or table.keys() & {"command", "url"}:
        raise Refused('That names no server. It should look like {"mcpServers": {"NAME": {"command": "…"}}}.')
    return _distinct(list(_servers(table, "pasted")))


def _table(settings: Json) -> Json | None:
    return next((settings[name] for name in _TABLES if isinstance(settings.get(name), dict)), None)


def _servers(table: Json, source: str) -> Iterator[Found]:
    for written, entry in table.items():
        if isinstance(entry, dict) and entry.keys() & {"command", "url", "httpUrl", "serverUrl", "args", "type"}:
            name = as_name(written) or "server"
            try:
                server = _server(entry, source)
            except ValidationError as error:
                yield Found(name, source, None, f"{first_fault(error)}.")
            except (ValueError, TypeError, AttributeError):
                yield Found(name, source, None, "One of its fields is of the wrong type.")
            else:
                unfilled = _UNFILLED.search(server.model_dump_json())
                yield Found(
                    name, source, server, unfilled and f"Put a value or ${{VARIABLE}} in place of {unfilled[0]}."
                )


def _server(entry: Json, source: str) -> Server:
    """Each CLI spells the same few facts in its own way."""
    command, args = entry.get("command") or [], entry.get("args") or []
    if isinstance(command, str):
        command = [command.strip()] if args or os.path.exists(command) else shlex.split(command)
    passed = {name: f"${{{name}:-}}" for name in entry.get("env_vars") or () if isinstance(name, str)}
    env = passed | (entry.get("env") or entry.get("environment") or {})
    headers = dict(entry.get("headers") or entry.get("http_headers") or {})
    headers |= {header: f"${{{name}}}" for header, name in (entry.get("env_http_headers") or {}).items()}
    if variable := entry.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    url, kind = entry.get("httpUrl") or entry.get("url") or entry.get("serverUrl") or "", entry.get("type")
    return Server(
        url=url,
        headers=headers if url else {},
        sse=kind == "sse" or (".qwen" in source and "url" in entry and not kind),
        command=[] if url or not command else [*command, *map(_text, args)],
        env={} if url else {name: _text(value) for name, value in env.items()},
        cwd=entry.get("cwd") or "",
    ).with_texts(lambda _, text: _VARIABLE.sub(lambda named: f"{named[2] or ''}${{{named[1] or named[3]}}}", text))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _distinct(found: list[Found]) -> list[Found]:
    """Two CLIs often have the same server. Two that share only a name get a number."""
    kept: dict[str, Found] = {}
    for one in found:
        names = (one.name if number == 1 else f"{one.name[:60]}-{number}" for number in range(1, len(found) + 2))
        name = next(name for name in names if name not in kept or kept[name].server == one.server)
        kept.setdefault(name, one._replace(name=name))
    return list(kept.values())
