"""The person's Gemini CLI settings."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.base import Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.files import Files, merged, section

from .overlay import real_home

SYSTEM = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
_ONE = """-m --model -p --prompt -i --prompt-interactive --approval-mode --session-file --session-id --delete-session
    -o --output-format --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions
    --include-directories"""
GRAMMAR = Grammar(one=_ONE.split(), optional=("-r", "--resume", "-w", "--worktree"))


def hooks_off(launch: Launch, files: Files) -> str | None:
    settings = merged(*layers(launch, files).values())
    if section(settings, "hooksConfig").get("enabled") is False:
        return "Gemini CLI's settings have hooksConfig.enabled off."
    return None


def layers(launch: Launch, files: Files) -> dict[str, Mapping[str, Any]]:
    """By file, the weakest first."""
    system = Path(launch.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(launch.env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    levels = (defaults, *(at / ".gemini/settings.json" for at in (real_home(launch), launch.cwd)), system)
    return {str(file): files.json(file, comments=True) for file in levels}
