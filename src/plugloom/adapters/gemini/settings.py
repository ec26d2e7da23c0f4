"""The person's Gemini CLI settings, hooks and policies."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.base import Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.files import Files, items, merged, section, strings
from plugloom.adapters.common.hooks.theirs import Theirs, hooks_in

from .overlay import real_home

_SYSTEM = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
_ONE = """-m --model -p --prompt -i --prompt-interactive --approval-mode --session-file --session-id --delete-session
    -o --output-format --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions
    --include-directories"""
GRAMMAR = Grammar(one=_ONE.split(), optional=("-r", "--resume", "-w", "--worktree"))
_SHELL = ("run_shell_command", "ShellTool")


def hooks_off(launch: Launch, files: Files) -> str | None:
    settings = merged(*_layers(launch, files).values())
    if section(settings, "hooksConfig").get("enabled") is False:
        return "Gemini CLI's settings have hooksConfig.enabled off."
    return None


def theirs(launch: Launch, files: Files) -> Theirs:
    layers, home = _layers(launch, files), real_home(launch) / ".gemini"
    settings = merged(*layers.values())
    tables = layers | {str(file): files.json(file) for file in files.glob(home / "extensions", "*/hooks/hooks.json")}
    given = [*GRAMMAR.values(launch.args, "--policy", "--admin-policy")]
    given += [*strings(settings.get("policyPaths")), *strings(settings.get("adminPolicyPaths"))]
    named = [launch.cwd / Path(path.strip()).expanduser() for paths in given for path in paths.split(",")]
    places = [*named, *(at / "policies" for at in (_SYSTEM, home, launch.cwd / ".gemini"))]
    policies = [*named, *(file for at in places for file in files.glob(at, "*.toml"))]
    policies += files.glob(home / "extensions", "*/policies/*.toml")
    patterns = [
        one for file in policies for rule in items(files.toml(file).get("rule")) for one in _limits(section(rule))
    ]
    tools = section(settings, "tools")
    for entry in (*strings(tools.get("exclude")), *strings(tools.get("confirmationRequired"))):
        patterns += [entry.partition("(")[2]] if entry.startswith(_SHELL) else []
    # A list that names some commands refuses all others.
    if any(entry.startswith(f"{_SHELL[0]}(") for entry in strings(tools.get("core")) + strings(tools.get("allowed"))):
        patterns.append("*")
    hooks = (hook for file, data in tables.items() for hook in hooks_in(section(data, "hooks"), file, _SHELL))
    return Theirs(tuple(hooks), others=tuple(patterns))


def _layers(launch: Launch, files: Files) -> dict[str, Mapping[str, Any]]:
    """By file, the weakest first."""
    system = Path(launch.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM / "settings.json")
    defaults = Path(launch.env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    levels = (defaults, *(at / ".gemini/settings.json" for at in (real_home(launch), launch.cwd)), system)
    return {str(file): files.json(file, comments=True) for file in levels}


def _limits(rule: Mapping[str, Any]) -> Iterator[str]:
    """Patterns for the commands that a policy rule refuses or asks about. A regular expression counts for all."""
    tools = strings(rule.get("toolName")) or ["*"]
    if rule.get("decision") != "allow" and "mcpName" not in rule and {"*", *_SHELL} & {*tools}:
        yield from strings(rule.get("commandPrefix")) or ["*"]
