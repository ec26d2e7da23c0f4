"""The person's Gemini CLI settings."""

from pathlib import Path

from plugloom.adapters.common import trusted_folders
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Launch
from plugloom.adapters.common.files import Files, Layers, merged, section, system_folder

from .overlay import Overlay, real_home

SYSTEM = system_folder("GeminiCli", "gemini-cli")
_ONE = """-m --model -p --prompt -i --prompt-interactive --approval-mode --session-file --session-id --delete-session
    -o --output-format --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions
    --include-directories"""
GRAMMAR = Grammar(one=_ONE.split(), optional=("-r", "--resume", "-w", "--worktree"))


def hooks_off(launch: Launch) -> str | None:
    if _is_off(launch, "hooksConfig"):
        return "Gemini CLI's settings have hooksConfig.enabled off."
    return None


def asks_for_trust(launch: Launch) -> bool:
    answered = launch.env.get("GEMINI_CLI_TRUST_WORKSPACE") in ("true", "false")
    in_editor = "GEMINI_CLI_IDE_SERVER_PORT" in launch.env  # which may answer for the person
    if launch.notes.headless or answered or in_editor or GRAMMAR.has(launch.args, "--skip-trust"):
        return False
    if _is_off(launch, "security", "folderTrust"):
        return False
    file = launch.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or Overlay(launch).home / ".gemini/trustedFolders.json"
    return not trusted_folders.has_answer(Path(file), launch.cwd)


def layers(launch: Launch, files: Files) -> Layers:
    system = Path(launch.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(launch.env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    levels = (defaults, *(at / ".gemini/settings.json" for at in (real_home(launch), launch.cwd)), system)
    return files.layers(levels, comments=True)


def _is_off(launch: Launch, *feature: str) -> bool:
    return section(merged(*layers(launch, Files()).values()), *feature).get("enabled") is False
