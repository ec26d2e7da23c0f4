"""The person's Copilot CLI flags and settings."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.common import trusted_folders
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Launch
from plugloom.adapters.common.files import Files, git_roots, merged
from plugloom.adapters.common.hooks.adapter import home_of

_MANAGED = Path("/Library/Application Support/GitHubCopilot" if sys.platform == "darwin" else "/etc/github-copilot")
_ONE = """-i --interactive -p --prompt --model --reasoning-effort --context --auto-tier --agent -n --name -C
    --log-dir --extension-sdk-path --log-level --stream --output-format --add-dir --attachment --disable-mcp-server
    --add-github-mcp-toolset --add-github-mcp-tool --plugin-dir --additional-mcp-config --mcp-github-auth --mode
    --max-autopilot-continues --environment-host --environment-compute-id --dynamic-retrieval --enable-mcp-server
    --max-ai-credits --usage-output-file --session-id"""
_MANY = "--allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars --allow-url --deny-url"
GRAMMAR = Grammar(
    one=_ONE.split(), optional=("-r", "--resume", "--connect", "--share", "--bash-env", "--mouse"), many=_MANY.split()
)


def home(launch: Launch) -> Path:
    return home_of(launch, "COPILOT_HOME", ".copilot")


def first_mode(launch: Launch) -> str:
    return "plan" if GRAMMAR.has(launch.args, "--plan") else "".join(GRAMMAR.values(launch.args, "--mode")[-1:])


def hooks_off(launch: Launch, files: Files) -> str | None:
    root = next(git_roots(launch.cwd), launch.cwd)
    off = merged(*layers(launch, root, files).values()).get("disableAllHooks")
    return "Copilot CLI's settings have disableAllHooks on." if off else None


def asks_for_trust(launch: Launch, started: float) -> bool:
    """A yes for one session is saved nowhere. But language servers start only after it, and the log tells of them."""
    if launch.notes.headless or GRAMMAR.has(launch.args, "--log-dir", "--log-level"):
        return False
    trusted = Files().json(home(launch) / "config.json", comments=True).get("trustedFolders", [])
    if trusted_folders.covers(trusted, launch.cwd):
        return False
    logs = [log for log in home(launch).glob("logs/process-*.log") if log.name > f"process-{started * 1000:.0f}"]
    return not logs or b"lsp::" not in Files().read(min(logs))


def layers(launch: Launch, root: Path, files: Files) -> dict[str, Mapping[str, Any]]:
    """By file, the weakest first."""
    levels = (
        *(home(launch) / name for name in ("config.json", "settings.json")),
        *(
            root / at / name
            for at in (".claude", ".github/copilot")
            for name in ("settings.json", "settings.local.json")
        ),
        _MANAGED / "managed-settings.json",
    )
    found = {str(file): files.json(file, comments=True) for file in levels}
    return {file: {"hooks": data.get("hooks")} if "/.claude/" in file else data for file, data in found.items()}
