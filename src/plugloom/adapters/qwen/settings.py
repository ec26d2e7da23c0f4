"""The person's Qwen Code settings, at each of its four levels."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.base import Json, Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.files import Files, section, strings
from plugloom.adapters.common.hooks.adapter import home_of
from plugloom.adapters.common.hooks.theirs import Theirs, could_match, hooks_in
from plugloom.model.errors import Refused
from plugloom.model.events import ToolCall

SYSTEM_VAR, DEFAULTS_VAR = "QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
OURS = "plugloom-qwen-settings.json"
_SYSTEM = Path("/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code")
_ONE = """-m --model -p --prompt -i --prompt-interactive --system-prompt --append-system-prompt --output-style --proxy
    --approval-mode --channel --mcp-config --openai-logging-dir --openai-api-key --openai-base-url --input-format -o
    --output-format --json-fd --json-file --json-schema --input-file --session-id --max-session-turns --max-wall-time
    --max-tool-calls --max-subagent-depth --auth-type --sandbox-image --telemetry-target --telemetry-otlp-endpoint
    --telemetry-otlp-protocol --telemetry-outfile"""
_MANY = """--fallback-model --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories --add-dir
    --core-tools --exclude-tools --disabled-slash-commands"""
GRAMMAR = Grammar(one=_ONE.split(), optional=("-r", "--resume", "--worktree"), many=_MANY.split())

_FAMILIES = (
    {"bash", "shell", "runshellcommand", "monitor"},
    {"read", "readfile", "grep", "grepsearch", "glob", "listdirectory", "listfiles"},
    {"edit", "write", "writefile", "notebookedit", "replace"},
    {"agent", "task"},
)
"""The names under which a rule can cover a tool."""


def could_cover(rules: Iterable[str], call: ToolCall) -> bool:
    """Whether one of these rules, such as `Bash(git push *)`, could be about a call."""
    names = {_plain(call.tool), _plain(section(call.raw).get("tool", call.tool))}
    names = names.union(*(family for family in _FAMILIES if family & names))
    subject = call.command or call.path or str(call.args)
    for rule in rules:
        tool, _, pattern = rule.removesuffix(")").partition("(")
        covers = _plain(tool) in names or (tool.startswith("mcp__") and call.tool.startswith(tool.rstrip("*")))
        # Rules on files and addresses hold for the commands that name them too.
        if (covers or (call.command and pattern)) and could_match([pattern.removeprefix("domain:")], subject):
            return True
    return False


def system(launch: Launch, files: Files) -> Mapping[str, Any]:
    """The administrator's settings, which ours stand in for."""
    file = _system_file(launch)
    found = files.json(file, comments=True)
    if not found and re.sub(rb"[\s{}]|//.*", b"", files.read(file)):
        raise Refused(f"{file} is not valid JSON. Its settings must hold under plugloom too, so mend it first.")
    return found


def defaults_file(launch: Launch) -> Path:
    """Qwen Code would look for it beside our file."""
    return Path(launch.env.get(DEFAULTS_VAR) or _system_file(launch).with_name("system-defaults.json"))


def layers(launch: Launch, files: Files) -> dict[str, Mapping[str, Any]]:
    """By file, the weakest first. A project's file counts only for hooks and rules: its folder may not be trusted."""
    user, project = home_of(launch, "QWEN_HOME", ".qwen") / "settings.json", launch.cwd / ".qwen/settings.json"
    levels = (defaults_file(launch), user, project, _system_file(launch))
    found = {str(file): files.json(file, comments=True) for file in levels}
    if project != user:
        own = found[str(project)]
        found[str(project)] = {key: own[key] for key in ("hooks", "permissions", "disableAllHooks") if key in own}
        if "statusLine" in section(own, "ui"):
            found[str(project)] = {**found[str(project)], "ui": {"statusLine": None}}
    return found


def hooks_off(launch: Launch, settings: Json) -> str | None:
    for flag in ("--bare", "--safe-mode"):
        if GRAMMAR.has(launch.args, flag):
            return f"Qwen Code runs no hooks with {flag}."
    return "Qwen Code's settings have disableAllHooks on." if settings.get("disableAllHooks") else None


def theirs(launch: Launch, files: Files) -> Theirs:
    """The rules are whole ones, for `could_cover`."""
    found = layers(launch, files)
    packed = files.glob(home_of(launch, "QWEN_HOME", ".qwen") / "extensions", "*/hooks/hooks.json")
    tables = found | {str(file): files.json(file) for file in packed}
    shell = ("run_shell_command", "Bash", "Shell")
    return Theirs(
        hooks=tuple(hook for file, data in tables.items() for hook in hooks_in(section(data, "hooks"), file, shell)),
        asks=tuple(rule for data in found.values() for rule in strings(section(data, "permissions").get("ask"))),
        others=tuple(rule for data in found.values() for rule in strings(section(data, "permissions").get("deny"))),
    )


def _system_file(launch: Launch) -> Path:
    given = launch.env.get(SYSTEM_VAR, "")
    return Path(given) if given and not given.endswith(OURS) else _SYSTEM / "settings.json"


def _plain(tool: str) -> str:
    return tool.strip().lower().replace("_", "").removesuffix("tool")
