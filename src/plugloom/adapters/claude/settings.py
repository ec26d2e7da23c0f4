"""The person's Claude Code settings, at every level and in their launch flags. Nothing here writes."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from plugloom.adapters.common.files import Files, managed_preferences, section, strings, system_folder
from plugloom.adapters.common.launch import Launch
from plugloom.adapters.common.rules import hooks_in
from plugloom.adapters.common.rules.rule import rules_in
from plugloom.model.events import PermissionAsked
from plugloom.runtime.link import OwnHook

from . import trust
from .arguments import ALLOWING, DENYING, GRAMMAR
from .own_hooks import hooks_in_front_matter, hooks_of_plugins, plugin_folders

MANAGED = system_folder("ClaudeCode", "claude-code")


class Written(NamedTuple):
    """A rule as it stands in the settings."""

    text: str
    source: str
    anchor: Path
    """The folder that a path with one leading slash starts from."""


class _Layer(NamedTuple):
    level: Literal["user", "project", "local", "flag", "managed"]
    source: str
    anchor: Path
    data: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Settings:
    """What holds just now."""

    allow: Sequence[Written]
    ask: Sequence[Written]
    deny: Sequence[Written]
    unsandboxed: Sequence[str]
    """Patterns for the commands that run outside Claude's sandbox."""
    files: Sequence[Path]
    """The settings files, whether or not they exist."""
    plugins: Sequence[Path]
    """The folders of the plugins that are on."""
    own_hooks: tuple[OwnHook, ...]
    dialog_hooks: tuple[OwnHook, ...]
    """Those of them that can answer a permission dialog."""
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
    """Reads as the Claude Code of one launch does."""

    def __init__(self, launch: Launch, project: Path) -> None:
        """`project` is the repository's main checkout."""
        self._argv, self._cwd, self._env = launch.args, launch.cwd, launch.env
        self._project = project
        self._state = trust.state_file(launch)
        self.config = Path(launch.env.get("CLAUDE_CONFIG_DIR") or launch.home / ".claude")
        self._files = Files()

    def read(self, files: Files) -> Settings:
        self._files = files
        layers = list(self._layers())
        limit = str(section(_merged(layers, "env")).get("BASH_MAX_OUTPUT_LENGTH", ""))
        limit = limit or self._env.get("BASH_MAX_OUTPUT_LENGTH", "")
        plugins = self._plugins(layers)
        hooks = list(self._own_hooks(layers, plugins))
        return Settings(
            allow=self._allow_rules(layers),
            ask=_listed("ask", layers),
            deny=_listed("deny", layers) + self._flagged(*DENYING),
            unsandboxed=_unsandboxed(layers),
            files=[Path(layer.source) for layer in layers if layer.source.startswith("/")],
            plugins=list(plugins),
            own_hooks=tuple(map(_as_in_claude, hooks)),
            dialog_hooks=tuple(hook for hook in hooks if hook.event is PermissionAsked),
            hooks_off=self._hooks_off(layers),
            mods_off=_switch(layers, "allowManagedModsOnly", managed=True),
            managed={layer.source: layer.data for layer in layers if layer.level == "managed"},
            status_line=_merged(layers, "statusLine"),
            output_limit=int(limit) if limit.isdecimal() else 30_000,
        )

    def _given(self, *flags: str) -> list[str]:
        return GRAMMAR.values(self._argv, *flags)

    def _layers(self) -> Iterator[_Layer]:
        """The weakest first."""
        sources = ["user,project,local", *self._given("--setting-sources")][-1]
        files: list[tuple[Any, Path, Path]] = [
            ("user", self.config / "settings.json", self.config),
            ("project", self._cwd / ".claude/settings.json", self._cwd),
        ]
        for folder in dict.fromkeys([self._cwd, self._project]):
            files.append(("local", folder / ".claude/settings.local.json", self._cwd))
        for level, file, anchor in files:
            if level in sources and not GRAMMAR.has(self._argv, "--restricted"):
                yield _Layer(level, str(file), anchor, self._files.json(file))
        for given in self._given("--settings")[-1:]:
            if given.lstrip().startswith("{"):
                yield _Layer("flag", "--settings", self._cwd, self._files.parse("--settings", given, json.loads))
            else:
                file = self._cwd / given
                yield _Layer("flag", str(file), file.parent, self._files.json(file))
        for given in self._given("--managed-settings"):
            data = self._files.parse("--managed-settings", given, json.loads)
            yield _Layer("managed", "--managed-settings", self._cwd, data)
        extras = self._files.glob(MANAGED / "managed-settings.d", "*.json")
        for file in (MANAGED / "managed-settings.json", *extras, self.config / "remote-settings.json"):
            yield _Layer("managed", str(file), self._cwd, self._files.json(file))
        for file in reversed(managed_preferences("com.anthropic.claudecode")):
            yield _Layer("managed", str(file), self._cwd, self._files.plist(file))

    def _allow_rules(self, layers: list[_Layer]) -> list[Written]:
        """`--managed-settings` can only tighten."""
        layers = [layer for layer in layers if layer.source != "--managed-settings" or _only_managed([layer])]
        if _only_managed(layers):
            return _listed("allow", [one for one in layers if one.level == "managed" and one.source.startswith("/")])
        allow = _listed("allow", [layer for layer in layers if layer.level != "project"]) + self._flagged(*ALLOWING)
        shared = _listed("allow", [layer for layer in layers if layer.level == "project"])
        if shared and self._trusted():
            return allow + shared
        return allow

    def _flagged(self, *flags: str) -> list[Written]:
        return [Written(text, flags[0], self._cwd) for text in rules_in(" ".join(self._given(*flags)))]

    def _plugins(self, layers: list[_Layer]) -> dict[Path, str]:
        enabled = [name for name, on in _merged(layers, "enabledPlugins").items() if on]
        given = self._given("--plugin-dir", "--plugin-url")
        given += filter(None, self._env.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep))
        return plugin_folders(self._files, self.config, enabled, [self._cwd / folder for folder in given])

    def _trusted(self) -> bool:
        """Claude ignores a project's allow rules until the person has trusted the folder."""
        if trust.is_trusted(self._state, (self._cwd, self._project)):
            return True
        self._files.read(self._state)  # it changes all the time, so it is watched only until then
        return False

    def _own_hooks(self, layers: list[_Layer], plugins: Mapping[Path, str]) -> Iterator[OwnHook]:
        for layer in layers:
            yield from hooks_in(section(layer.data, "hooks"), layer.source)
        yield from hooks_of_plugins(self._files, plugins)
        for folder in dict.fromkeys([self.config, self._cwd / ".claude", self._project / ".claude"]):
            yield from hooks_in_front_matter(self._files, folder)
        for given_agents in self._given("--agents"):
            for agent in self._files.parse("--agents", given_agents, json.loads).values():
                yield from hooks_in(section(agent, "hooks"), "--agents")

    def _hooks_off(self, layers: list[_Layer]) -> str | None:
        for flag, variable in (("--bare", "CLAUDE_CODE_SIMPLE"), ("--safe-mode", "CLAUDE_CODE_SAFE_MODE")):
            if GRAMMAR.has(self._argv, flag) or self._env.get(variable, "").lower() in ("1", "true"):
                return f"Claude Code runs with {flag}."
        return _switch(layers, "disableAllHooks") or _switch(layers, "allowManagedHooksOnly", managed=True)


def settings_at(launch: Launch) -> Settings:
    """As the CLI will find them when it starts."""
    return SettingsReader(launch, launch.cwd).read(Files())


def _as_in_claude(hook: OwnHook) -> OwnHook:
    """A hook on dialogs never sees a rewrite: with one, only calls that need no dialog are rewritten."""
    if hook.event is PermissionAsked:
        return replace(hook, sees_shell=False)
    return hook


def _listed(key: str, layers: list[_Layer]) -> list[Written]:
    found = [(text, layer) for layer in layers for text in strings(section(layer.data, "permissions").get(key))]
    return [Written(text, layer.source, layer.anchor) for text, layer in found]


def _only_managed(layers: list[_Layer]) -> bool:
    return bool(_switch(layers, "allowManagedPermissionRulesOnly", managed=True))


def _unsandboxed(layers: list[_Layer]) -> list[str]:
    if not _merged(layers, "sandbox").get("enabled"):
        return []
    excluded = [text for layer in layers for text in strings(section(layer.data, "sandbox").get("excludedCommands"))]
    return [text if "*" in text else f"{text} *" for text in excluded]


def _merged(layers: list[_Layer], key: str) -> dict[str, Any]:
    return {name: value for layer in layers for name, value in section(layer.data, key).items()}


def _switch(layers: list[_Layer], key: str, *, managed: bool = False) -> str | None:
    """A sentence on where a switch is on, if the strongest layer that sets it has it on."""
    setters = [layer for layer in layers if key in layer.data and (layer.level == "managed" or not managed)]
    if setters and setters[-1].data[key] is True:
        return f"{key} is set in {setters[-1].source}."
    return None
