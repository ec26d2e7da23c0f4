"""Find the hooks that the person has in Claude Code: in plugins, subagents and skills."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from plugloom.adapters.common.files import Files, items, section, strings
from plugloom.adapters.common.hooks.theirs import hooks_in
from plugloom.model.events import ToolCalled
from plugloom.model.frontmatter import BadFrontMatter, FrontMatter
from plugloom.runtime.link import OwnHook


def hooks_of_plugins(files: Files, config: Path, enabled: Iterable[str], given: Iterable[Path]) -> Iterator[OwnHook]:
    """The hooks of the installed plugins that are `enabled`, and of those `given` for this launch."""
    installed = section(files.json(config / "plugins/installed_plugins.json"), "plugins")
    for name in enabled:
        roots = [
            Path(path) for each in items(installed.get(name)) for path in strings(section(each).get("installPath"))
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
    for entry in ["hooks/hooks.json", *items(files.json(root / ".claude-plugin/plugin.json").get("hooks"))]:
        data = files.json(root / entry) if isinstance(entry, str) else section(entry)
        yield from hooks_in(section(data, "hooks") or data, name)
        for module in strings(data.get("modules")):
            if re.search(rb"tool\.(call|check|run)|ToolUse", files.read(root / "hooks" / module)):
                yield OwnHook(ToolCalled, module, name, sees_shell=True)


def hooks_in_front_matter(files: Files, folder: Path) -> Iterator[OwnHook]:
    """The hooks that the subagents and skills in a `.claude` folder bring with them."""
    for file in (*files.glob(folder / "agents", "**/*.md"), *files.glob(folder / "skills", "*/SKILL.md")):
        try:  # a reader of its own, as there may be hundreds of files to watch
            head = FrontMatter.split(Files().read(file).decode("utf-8-sig", "replace")).head
        except BadFrontMatter:
            continue
        if re.search("^hooks:", head, re.MULTILINE):
            import yaml

            try:
                yield from hooks_in(section(yaml.safe_load(head), "hooks"), str(file))
            except yaml.YAMLError:
                yield OwnHook(ToolCalled, "hooks that cannot be read", str(file), sees_shell="ToolUse" in head)
