"""The person's Copilot CLI flags and settings."""

from pathlib import Path

from plugloom.adapters.common import trusted_folders
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Launch
from plugloom.adapters.common.files import Files, Layers, git_root, merged, strings, system_folder

_MANAGED = system_folder("GitHubCopilot", "github-copilot")
_IN_A_PROJECT = ("settings.json", "settings.local.json")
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
    return launch.cli_folder("COPILOT_HOME", ".copilot")


def first_mode(launch: Launch) -> str:
    if GRAMMAR.has(launch.args, "--plan"):
        return "plan"
    return GRAMMAR.last_value(launch.args, "--mode")


def hooks_off(launch: Launch) -> str | None:
    if merged(*layers(launch, Files()).values()).get("disableAllHooks"):
        return "Copilot CLI's settings have disableAllHooks on."
    return None


def asks_for_trust(launch: Launch, started: float) -> bool:
    """A yes for one session is saved nowhere. But language servers start only after it, and the log tells of them."""
    if launch.notes.headless or GRAMMAR.has(launch.args, "--log-dir", "--log-level"):
        return False
    trusted = Files().json(home(launch) / "config.json", comments=True).get("trustedFolders")
    if trusted_folders.covers(strings(trusted), launch.cwd):
        return False
    logs = [log for log in home(launch).glob("logs/process-*.log") if log.name > f"process-{started * 1000:.0f}"]
    return not logs or b"lsp::" not in Files().read(min(logs))


def layers(launch: Launch, files: Files) -> Layers:
    """Of Claude Code's settings in a project, Copilot CLI takes the hooks."""
    root = git_root(launch.cwd)
    found = files.layers((home(launch) / "config.json", home(launch) / "settings.json"), comments=True)
    for name in _IN_A_PROJECT:
        file = root / ".claude" / name
        found[str(file)] = {"hooks": files.json(file, comments=True).get("hooks")}
    stronger = [*(root / ".github/copilot" / name for name in _IN_A_PROJECT), _MANAGED / "managed-settings.json"]
    return found | files.layers(stronger, comments=True)
