"""The files that say what an agent may do. No card approves a write to one, whichever CLI makes it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from plugloom import paths

from .disk import folded
from .subjects import File

_SETTINGS = {
    ".plugloom": ("*",),
    ".claude": ("settings*.json", "remote-settings.json", "hookify.*.md", "agents", "plugins/installed_plugins.json"),
    ".codex": ("*config.toml", "requirements.toml", "hooks.json", "rules", "agents", "cloud-config-bundle-cache.json"),
    ".qwen": ("settings.json", "trustedFolders.json", "extensions/*/*-extension.json"),
    ".gemini": (
        *("settings.json", "policies", "trustedFolders.json", "mcp-server-enablement.json"),
        *("extensions/*/gemini-extension.json", "extensions/*/policies", "extensions/*/hooks"),
    ),
    ".copilot": ("settings.json", "config.json", "permissions-config.json", "hooks", "mcp-config.json"),
    ".github/copilot": ("settings*.json",),
    ".github/hooks": ("*",),
    ".cursor": ("cli.json", "cli-config.json", "hooks.json", "mcp.json"),
    ".factory": ("settings*.json", "hooks.json", "mcp.json"),
    ".augment": ("settings*.json",),
    ".config/crush": ("crush.json",),
    ".continue": ("permissions.yaml", "mcpServers"),
    ".cline/data/settings": ("cline_mcp_settings.json",),
    ".openhands": ("mcp.json",),
    **dict.fromkeys((".amp", ".config/amp"), ("settings.json*",)),
    **dict.fromkeys((".kimi-code", ".vibe"), ("config.toml", "mcp.json")),
    **dict.fromkeys((".pi", ".pi/agent"), ("settings.json", "mcp.json")),
    **dict.fromkeys((".opencode", ".config/opencode", ".kilo", ".config/kilo"), ("*.json*", "agent", "agents")),
    "": (
        *(".claude.json", "opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc", "crush.json", ".crush.json"),
        *(".mcp.json", ".github/mcp.json"),
    ),
}
"""By the folder that they are in, which may be in the home folder or in any project."""

_FOLDERS = tuple(f"/{folder}" for folder in _SETTINGS if folder)
_GLOBS = [os.path.join(folder, name).lower() for folder, names in _SETTINGS.items() for name in names]
_NAMED = re.compile("|".join("/" + re.escape(glob).replace(r"\*", "[^/]*") + "(/|$)" for glob in _GLOBS))


class Protected:
    def __init__(self, folders: Iterable[Path], files: Iterable[Path]) -> None:
        """`folders` are the home folder and the project's. `files` are settings that lie elsewhere, perhaps."""
        named = [paths.config_dir(), paths.state_dir(), *files]
        named += [file for folder in set(folders) for file in _settings_in(folder)]
        named += _links_in(paths.config_dir())
        # People keep their settings in a repository of dotfiles, and link to them.
        self._places = {folded(os.path.realpath(path)): path for path in named}

    def covers(self, file: File) -> bool:
        folders = tuple(f"{name.rstrip('/')}/" for name in file.names if file.removed)
        if any(place.startswith(folders) and os.path.exists(path) for place, path in self._places.items()):
            return True
        return any(map(self._is_settings, file.names))

    def _is_settings(self, name: str) -> bool:
        if any(name == place or name.startswith(f"{place}/") for place in self._places):
            return True
        return bool(_NAMED.search(name)) or name.endswith(_FOLDERS)


def _settings_in(root: Path) -> list[Path]:
    found = []
    for folder, names in _SETTINGS.items():
        if os.path.isdir(root / folder):
            found += [file for name in names for file in (root / folder).glob(name)]
    return found + [link for file in found for link in _links_in(file)]


def _links_in(folder: Path) -> list[Path]:
    return [entry for entry in folder.glob("*") if entry.is_symlink()] if os.path.isdir(folder) else []
