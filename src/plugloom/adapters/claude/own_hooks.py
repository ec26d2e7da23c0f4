"""Find the hooks that the person has in Claude Code: in settings, plugins, subagents and skills."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from plugloom.core.events import Event, PermissionAsked, Prompted, Started, ToolCalled, ToolFinished, TurnEnded
from plugloom.core.link import OwnHook

_EVENTS: dict[str, type[Event]] = {
    "SessionStart": Started,
    "UserPromptSubmit": Prompted,
    "PreToolUse": ToolCalled,
    "PermissionRequest": PermissionAsked,
    "PostToolUse": ToolFinished,
    "PostToolUseFailure": ToolFinished,
    "Stop": TurnEnded,
}


class Files:
    """Reads files that may be missing or broken, and remembers them, to tell when one has changed."""

    def __init__(self) -> None:
        self._stamps: dict[str, tuple[int, int, int] | None] = {}

    def changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def read(self, path: Path) -> bytes:
        self._stamps[str(path)] = _stamp(str(path))
        try:
            return path.read_bytes() if path.is_file() else b""
        except (OSError, ValueError):
            return b""

    def json(self, path: Path) -> Mapping[str, Any]:
        try:
            return section(json.loads(self.read(path)))
        except (ValueError, RecursionError):
            return {}  # Claude ignores such a file too

    def glob(self, folder: Path, pattern: str) -> list[Path]:
        self._stamps[str(folder)] = _stamp(str(folder))
        return sorted(folder.glob(pattern)) if os.path.isdir(folder) else []


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def section(data: object, *keys: str) -> Mapping[str, Any]:
    """The object at a path in JSON of any shape, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data if isinstance(data, Mapping) else {}


def strings(data: object) -> list[str]:
    return [item for item in _items(data) if isinstance(item, str)]


def _items(data: object) -> list[Any]:
    return data if isinstance(data, list) else [data] if data else []


def hooks_in(table: Mapping[str, Any], source: str) -> Iterator[OwnHook]:
    """The hooks in a `hooks` object."""
    for name, groups in table.items():
        event = _EVENTS.get(name)
        for group in map(section, _items(groups)):
            sees_shell = event in (ToolCalled, ToolFinished) and _takes_bash(group.get("matcher"))
            for hook in map(section, _items(group.get("hooks"))):
                what = hook.get("command") or hook.get("url") or hook.get("type", "")
                yield OwnHook(event, " ".join([str(what), *strings(hook.get("args"))]), source, sees_shell)


def _takes_bash(matcher: object) -> bool:
    if not isinstance(matcher, str) or "Bash" in matcher:
        return True
    try:
        return not re.fullmatch(r"[\w|, -]+", matcher) and bool(re.search(matcher, "Bash"))
    except re.error:
        return True  # "*", or a pattern that only JavaScript reads


def hooks_of_plugins(files: Files, config: Path, enabled: Iterable[str], given: Iterable[Path]) -> Iterator[OwnHook]:
    """The hooks of the installed plugins that are `enabled`, and of those `given` for this launch."""
    installed = section(files.json(config / "plugins/installed_plugins.json"), "plugins")
    for name in enabled:
        roots = [
            Path(path) for each in _items(installed.get(name)) for path in strings(section(each).get("installPath"))
        ]
        plugin, _, market = name.partition("@")
        for root in roots or files.glob(config / "plugins/cache" / market / plugin, "*"):
            yield from _hooks_of_plugin(files, root, name)
    for folder in given:
        if not os.path.isdir(folder):
            yield OwnHook(ToolCalled, "a packed plugin, whose hooks cannot be seen", folder.name, sees_shell=True)
        for root in (folder, *(manifest.parent for manifest in files.glob(folder, "*/.claude-plugin"))):
            yield from _hooks_of_plugin(files, root, root.name)


def _hooks_of_plugin(files: Files, root: Path, name: str) -> Iterator[OwnHook]:
    for entry in ["hooks/hooks.json", *_items(files.json(root / ".claude-plugin/plugin.json").get("hooks"))]:
        data = files.json(root / entry) if isinstance(entry, str) else section(entry)
        yield from hooks_in(section(data, "hooks") or data, name)
        for module in strings(data.get("modules")):
            if re.search(rb"tool\.(call|check|run)|ToolUse", files.read(root / "hooks" / module)):
                yield OwnHook(ToolCalled, module, name, sees_shell=True)


def hooks_in_front_matter(files: Files, folder: Path) -> Iterator[OwnHook]:
    """The hooks that the subagents and skills in a `.claude` folder bring with them."""
    for file in (*files.glob(folder / "agents", "**/*.md"), *files.glob(folder / "skills", "*/SKILL.md")):
        head = Files().read(file).decode(errors="replace").partition("\n---")[0]  # there may be hundreds to watch
        if "\nhooks:" in head:
            import yaml

            try:
                yield from hooks_in(section(yaml.safe_load(head), "hooks"), str(file))
            except yaml.YAMLError:
                yield OwnHook(ToolCalled, "hooks that cannot be read", str(file), sees_shell="ToolUse" in head)
