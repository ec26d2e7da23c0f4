"""The person's Qwen Code settings, at each of its four levels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.common import trusted_folders
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.base import Json, Launch
from plugloom.adapters.common.files import Files, Layers, merged, section, system_folder
from plugloom.model.errors import Refused

SYSTEM_VAR, DEFAULTS_VAR = "QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
OURS = "plugloom-qwen-settings.json"
_SYSTEM = system_folder("QwenCode", "qwen-code")
_ONE = """-m --model -p --prompt -i --prompt-interactive --system-prompt --append-system-prompt --output-style --proxy
    --approval-mode --channel --mcp-config --openai-logging-dir --openai-api-key --openai-base-url --input-format -o
    --output-format --json-fd --json-file --json-schema --input-file --session-id --max-session-turns --max-wall-time
    --max-tool-calls --max-subagent-depth --auth-type --sandbox-image --telemetry-target --telemetry-otlp-endpoint
    --telemetry-otlp-protocol --telemetry-outfile"""
_MANY = """--fallback-model --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories --add-dir
    --core-tools --exclude-tools --disabled-slash-commands"""
GRAMMAR = Grammar(one=_ONE.split(), optional=("-r", "--resume", "--worktree"), many=_MANY.split())


def home(launch: Launch) -> Path:
    return launch.cli_folder("QWEN_HOME", ".qwen")


def system(launch: Launch, files: Files) -> Mapping[str, Any]:
    """The administrator's settings, which ours stand in for."""
    file = _system_file(launch)
    found = files.json(file, comments=True)
    if str(file) in files.unread:
        raise Refused(f"{file} is not valid JSON. Its settings must hold under plugloom too, so mend it first.")
    return found


def defaults_file(launch: Launch) -> Path:
    """Qwen Code would look for it beside our file."""
    return Path(launch.env.get(DEFAULTS_VAR) or _system_file(launch).with_name("system-defaults.json"))


def levels(launch: Launch) -> tuple[Path, Path, Path, Path]:
    """The files of the defaults, the user, the project and the system. Each beats those before it."""
    user, project = home(launch) / "settings.json", launch.cwd / ".qwen/settings.json"
    return defaults_file(launch), user, project, _system_file(launch)


def layers(launch: Launch, files: Files) -> Layers:
    defaults, user, project, system = levels(launch)
    found = files.layers((defaults, user, project, system), comments=True)
    if project != user:
        found[str(project)] = _hooks_and_rules(found[str(project)])
    return found


def _hooks_and_rules(project: Mapping[str, Any]) -> Json:
    """A project's file counts for no more, as its folder may not be trusted."""
    kept = {key: project[key] for key in ("hooks", "permissions", "disableAllHooks") if key in project}
    if excluded := section(project, "tools").get("exclude"):
        kept["tools"] = {"exclude": excluded}
    if "statusLine" in section(project, "ui"):
        kept["ui"] = {"statusLine": None}
    return kept


def hooks_off(launch: Launch, settings: Json) -> str | None:
    for flag in ("--bare", "--safe-mode"):
        if GRAMMAR.has(launch.args, flag):
            return f"Qwen Code runs no hooks with {flag}."
    if settings.get("disableAllHooks"):
        return "Qwen Code's settings have disableAllHooks on."
    return None


def asks_for_trust(launch: Launch) -> bool:
    enabled = section(merged(*layers(launch, Files()).values()), "security", "folderTrust").get("enabled")
    if launch.notes.headless or not enabled:
        return False
    usual = home(launch) / "trustedFolders.json"
    return not trusted_folders.has_answer(Path(launch.env.get("QWEN_CODE_TRUSTED_FOLDERS_PATH") or usual), launch.cwd)


def _system_file(launch: Launch) -> Path:
    given = launch.env.get(SYSTEM_VAR, "")
    if given and not given.endswith(OURS):
        return Path(given)
    return _SYSTEM / "settings.json"
