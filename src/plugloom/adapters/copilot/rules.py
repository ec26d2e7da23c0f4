"""Copilot CLI's deny and ask rules. A hook's approval would overrule them."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from plugloom.adapters.common.files import Files, git_root, managed_preferences, section, strings
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader, hooks_in_layers, split_rule
from plugloom.adapters.common.rules.rule import Says, host_pattern, path_pattern, prefix_pattern, rules_in
from plugloom.model.events import PermissionAsked

from . import settings

_SHELL = ("bash", "Bash")
_NO_CACHE = "COPILOT_MANAGED_SETTINGS_CACHE"


class CopilotRules(RulesReader):
    def read(self, files: Files) -> RuleSet:
        launch, home = self.launch, settings.home(self.launch)
        root = git_root(launch.cwd)
        layers = settings.layers(launch, files)
        rules = [rule for text in self._flagged("--deny-tool") for rule in self._of("deny", text, "--deny-tool", root)]
        rules += [Rule("deny", "host", host_pattern(url), url, "--deny-url") for url in self._flagged("--deny-url")]
        for source, data in [*layers.items(), *self._of_organisation(files)]:
            rules += self._in_settings(data, source, root)
        plugins = [launch.cwd / folder for folder in settings.GRAMMAR.values(launch.args, "--plugin-dir")]
        plugins += files.glob(home / "installed-plugins", "*/*")
        found = [file for at in (home, root / ".github") for file in files.glob(at / "hooks", "*.json")]
        found += [plugin / name for plugin in plugins for name in ("hooks.json", "hooks/hooks.json")]
        hooks = hooks_in_layers(layers | files.layers(found, comments=True), _SHELL)
        settings_files = [*map(Path, layers), home / "permissions-config.json", self._server_cache()]
        return RuleSet(rules, hooks, settings_files, overruled=[one for one in hooks if one.event is PermissionAsked])

    def _flagged(self, flag: str) -> list[str]:
        """Also the values that follow `--flag=first`, in case Copilot CLI takes them for more."""
        words = []
        for arg in self.launch.args:
            words += arg.split("=", 1) if arg.startswith(f"{flag}=") else [arg]
        return rules_in(",".join(settings.GRAMMAR.values(words, flag)))

    def _of_organisation(self, files: Files) -> Iterator[tuple[str, Mapping[str, Any]]]:
        """From device management, and from the copy that Copilot CLI keeps of its server's."""
        found = {file: files.plist(file) for file in managed_preferences("com.github.copilot")}
        found |= {file: files.json(file, comments=True) for file in files.glob(self._server_cache(), "*.json")}
        for file, data in found.items():
            yield from ((str(file), {"permissions": permissions}) for permissions in _permissions_in(data))
        env = self.launch.env
        if env.get(_NO_CACHE, "").lower() in ("0", "false") and env.get("COPILOT_OFFLINE") != "true":
            files.unread["Your organisation's policy"] = f"with {_NO_CACHE} off, Copilot CLI keeps no copy of it"

    def _server_cache(self) -> Path:
        env = self.launch.env
        caches = Path(env.get("XDG_CACHE_HOME") or self.home / ".cache")
        if sys.platform == "darwin":
            caches = self.home / "Library/Caches"
        return Path(env.get("COPILOT_CACHE_HOME") or caches / "copilot") / "managed-settings"

    def _in_settings(self, data: Mapping[str, Any], source: str, root: Path) -> Iterator[Rule]:
        permissions = section(data, "permissions")
        for url in strings(data.get("deniedUrls")):
            yield Rule("deny", "host", host_pattern(url), url, source)
        for says in ("deny", "ask"):
            for text in strings(permissions.get(says)):
                yield from self._of(says, text, source, root)
        if permissions.get("limitTo") is not None:
            yield Rule("unsure", "host", "*", "limitTo", source)
        if permissions.get("disableBypassPermissionsMode"):
            yield Rule("ask", "tool", "", "disableBypassPermissionsMode", source, "*")

    def _of(self, says: Says, text: str, source: str, root: Path) -> Iterator[Rule]:
        """Such as `shell(git push)`, `write(.env)`, `Domain(example.com)` or `server(tool)`."""
        kind, specifier = split_rule(text)
        match kind.lower():
            case "shell" | "bash" | "powershell":
                yield Rule(says, "command", prefix_pattern(specifier), text, source)
            case "read" | "write" | "edit":
                # One slash starts at the root in a flag, and at the project in managed settings.
                for pattern in dict.fromkeys([specifier, path_pattern(specifier, root, self.home)]):
                    yield Rule(says, "read" if kind.lower() == "read" else "write", pattern, text, source)
            case "url" | "domain" | "webfetch":
                yield Rule(says, "host", host_pattern(specifier), text, source)
            case "memory":
                yield Rule(says, "tool", "", text, source, "*memory*")
            case _:
                names = [f"{kind}-{specifier or '*'}", f"mcp__{kind}__{specifier or '*'}"]
                for name in names if specifier else [*names, kind]:
                    yield Rule(says, "tool", "", text, source, name)


def _permissions_in(data: object) -> Iterator[Mapping[str, Any]]:
    """Each `permissions` object, however deep. Device management writes dotted keys, and objects as JSON text."""
    data = _unpacked(data)
    if isinstance(data, list):
        for item in data:
            yield from _permissions_in(item)
    for key, value in section(data).items():
        if key == "permissions":
            yield section(_unpacked(value))
        elif key.startswith("permissions."):
            yield {key.removeprefix("permissions."): _unpacked(value)}
        else:
            yield from _permissions_in(value)


def _unpacked(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value)
    return value
