"""The person's Copilot CLI hooks and deny rules. A hook's approval would overrule those rules."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from plugloom.adapters.base import Launch
from plugloom.adapters.common.arguments import Grammar
from plugloom.adapters.common.files import Files, git_roots, merged, section, strings
from plugloom.adapters.common.hooks.adapter import home_of
from plugloom.adapters.common.hooks.theirs import Theirs, could_match, hooks_in
from plugloom.model.events import ToolCall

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
_KINDS = {"bash": "shell", "powershell": "shell", "edit": "write", "domain": "url", "webfetch": "url"}


def home(launch: Launch) -> Path:
    return home_of(launch, "COPILOT_HOME", ".copilot")


def first_mode(launch: Launch) -> str:
    return "plan" if GRAMMAR.has(launch.args, "--plan") else "".join(GRAMMAR.values(launch.args, "--mode")[-1:])


def hooks_off(launch: Launch, files: Files) -> str | None:
    root = next(git_roots(launch.cwd), launch.cwd)
    off = merged(*_layers(launch, root, files).values()).get("disableAllHooks")
    return "Copilot CLI's settings have disableAllHooks on." if off else None


def theirs(launch: Launch, root: Path, files: Files) -> Theirs:
    """The rules are whole ones, for `could_cover`."""
    layers = _layers(launch, root, files)
    settings = merged(*layers.values())
    plugins = [launch.cwd / folder for folder in GRAMMAR.values(launch.args, "--plugin-dir")]
    plugins += files.glob(home(launch) / "installed-plugins", "*/*")
    found = [file for at in (home(launch), root / ".github") for file in files.glob(at / "hooks", "*.json")]
    found += [plugin / name for plugin in plugins for name in ("hooks.json", "hooks/hooks.json")]
    tables = layers | {str(file): files.json(file, comments=True) for file in found}
    hooks = (hook for file, data in tables.items() for hook in hooks_in(section(data, "hooks"), file, ("bash", "Bash")))
    urls = ",".join([*_listed(launch, "--deny-url"), *strings(settings.get("deniedUrls"))]).split(",")
    rules = re.findall(r"[^\s,(]+(?:\([^)]*\))?", ",".join(_listed(launch, "--deny-tool")))
    rules += [rule for kind in ("deny", "ask") for rule in strings(section(settings, "permissions").get(kind))]
    if section(settings, "permissions").get("disableBypassPermissionsMode"):
        rules.append("*")
    return Theirs(tuple(hooks), others=(*rules, *(f"url({url})" for url in urls if url)))


def could_cover(rules: Iterable[str], call: ToolCall) -> bool:
    """Whether one of these rules, such as `shell(git push)`, `write(.env)` or `server(tool)`, could be about a call."""
    tool = str(section(call.raw).get("tool", call.tool)).lower()
    subject = call.command or " ".join(map(str, call.edits)) or f"{tool} {call.args}"
    for rule in rules:
        name, _, pattern = rule.removesuffix(")").partition("(")
        kind = _KINDS.get(name.lower(), name.lower())
        if kind == "url":
            covers = call.tool == "WebFetch" or bool(call.command and (pattern or re.search(r"//|curl|wget", subject)))
            pattern = pattern.rpartition("://")[2].partition("/")[0]
        elif kind in ("write", "read"):  # a command can do either, by a redirection for instance
            by_command = bool(call.command and (pattern or ">" in subject or kind == "read"))
            covers = by_command or (bool(call.edits) if kind == "write" else call.tool in ("Read", "Grep", "Glob"))
        else:
            covers = call.command is not None if kind == "shell" else tool.startswith(kind.rstrip("*"))
        if covers and could_match([pattern], subject):
            return True
    return False


def _listed(launch: Launch, flag: str) -> list[str]:
    """Also the values that follow `--flag=first`, in case Copilot CLI takes them for more."""
    return GRAMMAR.values([word for arg in launch.args for word in _split(arg, flag)], flag)


def _split(arg: str, flag: str) -> list[str]:
    return arg.split("=", 1) if arg.startswith(f"{flag}=") else [arg]


def _layers(launch: Launch, root: Path, files: Files) -> dict[str, Mapping[str, Any]]:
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
