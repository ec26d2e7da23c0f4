"""Find the hooks that the person has in Claude Code: in plugins, subagents and skills."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from plugloom.adapters.common.files import Files, items, section, strings
from plugloom.adapters.common.rules import hooks_in
from plugloom.model.events import ToolCalled
from plugloom.model.frontmatter import BadFrontMatter, FrontMatter
from plugloom.runtime.link import OwnHook


def plugin_folders(files: Files, config: Path, enabled: Iterable[str], given: Iterable[Path]) -> dict[Path, str]:
    """The installed plugins that are `enabled`, and those `given` for this launch, with their names."""
    installed = section(files.json(config / "plugins/installed_plugins.json"), "plugins")
    found: dict[Path, str] = {}
    for name in enabled:
        roots = [
            Path(path) for each in items(installed.get(name)) for path in strings(section(each).get("installPath"))
        ]
        plugin, _, market = name.partition("@")
        roots = list(filter(os.path.isdir, roots)) or files.glob(config / "plugins/cache" / market / plugin, "*")
        found |= dict.fromkeys(filter(os.path.isdir, roots), name)
    for folder in given:
        roots = [folder, *(manifest.parent for manifest in files.glob(folder, "*/.claude-plugin"))]
        found |= {root: root.name for root in roots}
    return found


def hooks_of_plugins(files: Files, plugins: Mapping[Path, str]) -> Iterator[OwnHook]:
    for root, name in plugins.items():
        if not os.path.isdir(root):
            yield OwnHook(ToolCalled, "a packed plugin, whose hooks cannot be seen", name, sees_shell=True)
        yield from _hooks_of_plugin(files, root, name)


def _hooks_of_plugin(files: Files, root: Path, name: str) -> Iterator[OwnHook]:
    for entry in ["hooks/hooks.json", *items(files.json(root / ".claude-plugin/plugin.json").get("hooks"))]:
        data = files.json(root / entry) if isinstance(entry, str) else section(entry)
        yield from hooks_in(section(data, "hooks") or data, name)
        for module in strings(data.get("modules")):
            if re.search(rb"tool\.(call|check|run)|ToolUse", files.read(root / "hooks" / module)):
                yield OwnHook(ToolCalled, module, name, sees_shell=True)


def front_matter(content: bytes) -> str:
    """Of a skill, a command or a subagent. If it does not end plainly, any of the file may count."""
    text = content.decode("utf-8-sig", "replace")
    with suppress(BadFrontMatter):
        return FrontMatter.split(text).head
    return text if text.lstrip().startswith("---") else ""


def hooks_in_front_matter(files: Files, folder: Path) -> Iterator[OwnHook]:
    """The hooks that the subagents and skills in a `.claude` folder bring with them."""
    for file in (*files.glob(folder / "agents", "**/*.md"), *files.glob(folder / "skills", "*/SKILL.md")):
        head = front_matter(Files().read(file))  # a reader of its own, as there may be hundreds of files to watch
        if re.search("^hooks:", head, re.MULTILINE):
            import yaml

            try:
                yield from hooks_in(section(yaml.safe_load(head), "hooks"), str(file))
            except yaml.YAMLError:
                yield OwnHook(ToolCalled, "hooks that cannot be read", str(file), sees_shell="ToolUse" in head)
