"""The person's Claude Code settings, at every level and in their launch flags. Nothing here writes."""

import json
import os
import plistlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from plugloom.adapters.common.files import Files, section, strings
from plugloom.adapters.common.hooks.theirs import hooks_in
from plugloom.model.events import PermissionAsked
from plugloom.runtime.link import OwnHook

from .arguments import ALLOWING, DENYING, GRAMMAR
from .own_hooks import hooks_in_front_matter, hooks_of_plugins
from .rules import Rule, Rules

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
_DEVICE_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")


class _Layer(NamedTuple):
    level: Literal["user", "project", "local", "flag", "managed"]
    source: str
    anchor: Path
    data: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Settings:
    """What holds just now."""

    rules: Rules
    own_hooks: tuple[OwnHook, ...]
    hooks_off: str | None
    """Why neither a mod nor a hook of ours can run, if so."""
    mods_off: str | None
    """Why a mod of ours cannot run although hooks can, if so."""
    managed: Mapping[str, Mapping[str, Any]]
    """The administrator's settings, by where they come from."""
    status_line: Mapping[str, Any]
    output_limit: int
    """How many characters of a command's output the model is shown."""


class SettingsReader:
    """Reads as a Claude Code that was started with `argv` in `cwd` does, and again when a file changes."""

    def __init__(self, argv: Sequence[str], cwd: Path, project: Path, env: Mapping[str, str]) -> None:
        """`argv` holds the person's own arguments, and `project` is the repository's main checkout."""
        self._argv, self._cwd, self._project, self._env = argv, cwd, project, env
        self._home = Path(env.get("HOME") or Path.home())
        self.config = Path(env.get("CLAUDE_CONFIG_DIR") or self._home / ".claude")
        self._files = Files()
        self._settings: Settings | None = None

    def current(self) -> Settings:
        if self._settings is None or self._files.changed():
            self._files = Files()
            layers = list(self._layers())
            limit = str(section(_merged(layers, "env")).get("BASH_MAX_OUTPUT_LENGTH", ""))
            limit = limit or self._env.get("BASH_MAX_OUTPUT_LENGTH", "")
            self._settings = Settings(
                rules=self._rules(layers),
                own_hooks=tuple(map(_as_in_claude, self._own_hooks(layers))),
                hooks_off=self._hooks_off(layers),
                mods_off=_switch(layers, "allowManagedModsOnly", managed=True),
                managed={layer.source: layer.data for layer in layers if layer.level == "managed"},
                status_line=_merged(layers, "statusLine"),
                output_limit=int(limit) if limit.isdecimal() else 30_000,
            )
        return self._settings

    def _given(self, *flags: str) -> list[str]:
        return GRAMMAR.values(self._argv, *flags)

    def _layers(self) -> Iterator[_Layer]:
        """The weakest first."""
        sources = ["user,project,local", *self._given("--setting-sources")][-1]
        files: list[tuple[Any, Path, Path]] = [
            ("user", self.config / "settings.json", self.config),
            ("project", self._cwd / ".claude/settings.json", self._cwd),
            *(
                ("local", at / ".claude/settings.local.json", self._cwd)
                for at in dict.fromkeys([self._cwd, self._project])
            ),
        ]
        for level, file, anchor in files:
            if level in sources and not GRAMMAR.has(self._argv, "--restricted"):
                yield _Layer(level, str(file), anchor, self._files.json(file))
        for given in self._given("--settings")[-1:]:
            if given.lstrip().startswith("{"):
                yield _Layer("flag", "--settings", self._cwd, _decoded(json.loads, given))
            else:
                yield _Layer("flag", given, (self._cwd / given).parent, self._files.json(self._cwd / given))
        extras = self._files.glob(MANAGED / "managed-settings.d", "*.json")
        for file in (MANAGED / "managed-settings.json", *extras, self.config / "remote-settings.json"):
            yield _Layer("managed", str(file), self._cwd, self._files.json(file))
        if profile := self._files.read(_DEVICE_PROFILE):
            yield _Layer("managed", str(_DEVICE_PROFILE), self._cwd, _decoded(plistlib.loads, profile))

    def _rules(self, layers: list[_Layer]) -> Rules:
        def listed(key: str, among: list[_Layer]) -> tuple[Rule, ...]:
            texts = [(text, layer) for layer in among for text in strings(section(layer.data, "permissions").get(key))]
            return tuple(Rule.parse(text, layer.anchor, self._home) for text, layer in texts)

        def flagged(*names: str) -> tuple[Rule, ...]:
            given = " ".join(self._given(*names))
            texts = re.findall(r"[^\s,(]+(?:\((?:\\.|[^)])*\))?", given)
            return tuple(Rule.parse(text, self._cwd, self._home) for text in texts)

        if _switch(layers, "allowManagedPermissionRulesOnly", managed=True):
            allow = listed("allow", [layer for layer in layers if layer.level == "managed"])
        else:
            allow = listed("allow", [layer for layer in layers if layer.level != "project"]) + flagged(*ALLOWING)
            if (shared := listed("allow", [layer for layer in layers if layer.level == "project"])) and self._trusted():
                allow += shared
        excluded = [
            text for layer in layers for text in strings(section(layer.data, "sandbox").get("excludedCommands"))
        ]
        patterns = excluded if _merged(layers, "sandbox").get("enabled") else []
        unsandboxed = tuple(Rule("Bash", text if "*" in text else f"{text} *") for text in patterns)
        return Rules(allow, listed("ask", layers), listed("deny", layers) + flagged(*DENYING), unsandboxed)

    def _trusted(self) -> bool:
        """Claude ignores a project's allow rules until the person has trusted the folder."""
        state = Path(self._env.get("CLAUDE_CONFIG_DIR") or self._home) / ".claude.json"

        def accepted(files: Files) -> bool:
            projects = section(files.json(state), "projects")
            return any(section(projects, str(at)).get("hasTrustDialogAccepted") for at in (self._cwd, self._project))

        return accepted(Files()) or accepted(self._files)  # the file changes all the time, so watch it only until then

    def _own_hooks(self, layers: list[_Layer]) -> Iterator[OwnHook]:
        for layer in layers:
            yield from hooks_in(section(layer.data, "hooks"), layer.source)
        enabled = [name for name, on in _merged(layers, "enabledPlugins").items() if on]
        given = self._given("--plugin-dir", "--plugin-url")
        given += filter(None, self._env.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep))
        yield from hooks_of_plugins(self._files, self.config, enabled, [self._cwd / folder for folder in given])
        for folder in dict.fromkeys([self.config, self._cwd / ".claude", self._project / ".claude"]):
            yield from hooks_in_front_matter(self._files, folder)
        for given_agents in self._given("--agents"):
            for agent in _decoded(json.loads, given_agents).values():
                yield from hooks_in(section(agent, "hooks"), "--agents")
        if self._files.read(marker := self.config / ".caveman-active").strip() not in (b"", b"off"):
            yield OwnHook(None, "caveman", str(marker))

    def _hooks_off(self, layers: list[_Layer]) -> str | None:
        for flag, variable in (("--bare", "CLAUDE_CODE_SIMPLE"), ("--safe-mode", "CLAUDE_CODE_SAFE_MODE")):
            if GRAMMAR.has(self._argv, flag) or self._env.get(variable, "").lower() in ("1", "true"):
                return f"Claude Code runs with {flag}."
        return _switch(layers, "disableAllHooks") or _switch(layers, "allowManagedHooksOnly", managed=True)


def _as_in_claude(hook: OwnHook) -> OwnHook:
    """A hook on dialogs never sees a rewrite, as none leads to a dialog."""
    return replace(hook, sees_shell=False) if hook.event is PermissionAsked else hook


def _decoded(load: Any, text: str | bytes) -> Mapping[str, Any]:
    try:
        return section(load(text))
    except (ValueError, RecursionError):
        return {}


def _merged(layers: list[_Layer], key: str) -> dict[str, Any]:
    return {name: value for layer in layers for name, value in section(layer.data, key).items()}


def _switch(layers: list[_Layer], key: str, *, managed: bool = False) -> str | None:
    """A sentence on where a switch is on, if the strongest layer that sets it has it on."""
    setters = [layer for layer in layers if key in layer.data and (layer.level == "managed" or not managed)]
    return f"{key} is set in {setters[-1].source}." if setters and setters[-1].data[key] is True else None
