"""Qwen Code's ask and deny rules, such as `Bash(git push *)`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from plugloom.adapters.common.files import Files, section, strings
from plugloom.adapters.common.rules import Rule, RuleSet, RulesReader, hooks_in_layers, split_rule
from plugloom.adapters.common.rules.calls import command_of
from plugloom.adapters.common.rules.rule import Says, host_pattern, path_pattern, prefix_pattern, rules_in
from plugloom.adapters.common.rules.subjects import File, Subject
from plugloom.launch.environment import WITHHELD
from plugloom.model.events import ToolCall
from plugloom.shell import Command, parse

from . import settings

_SHELL = ("run_shell_command", "Bash", "Shell")
_RUNNING = ("bash", "shell", "runshellcommand", "monitor")
_READING = ("read", "readfile")
_SEARCHING = {
    **dict.fromkeys(("grep", "grepsearch", "searchfiles", "searchfilecontent"), "grep_search"),
    **dict.fromkeys(("glob", "findfiles"), "glob"),
    **dict.fromkeys(("listdirectory", "listfiles", "readfolder"), "list_directory"),
    "zoomimage": "zoom_image",
}
_WRITING = ("edit", "write", "writefile", "notebookedit", "replace")
_RENAMED = {"task": "agent", "todolist": "todo_write", "goal": "get_goal"}
_VARIABLE = re.compile(r"\$(?:(\w+)|\{([^}]+)\})")


class QwenRules(RulesReader):
    def read(self, files: Files) -> RuleSet:
        layers = settings.layers(self.launch, files)
        listed: list[tuple[Says, str, str]] = []
        for file, data in layers.items():
            permissions = section(data, "permissions")
            listed += [("ask", text, file) for text in strings(permissions.get("ask"))]
            denied = strings(permissions.get("deny")) + strings(section(data, "tools").get("exclude"))
            listed += [("deny", text, file) for text in denied]
        excluded = rules_in(" ".join(settings.GRAMMAR.values(self.launch.args, "--exclude-tools")))
        listed += [("deny", text, "--exclude-tools") for text in excluded]
        rules = [rule for one in listed for rule in self._with_variables(*one)]
        extensions = files.layers(files.glob(settings.home(self.launch) / "extensions", "*/hooks/hooks.json"))
        return RuleSet(rules, hooks_in_layers(layers | extensions, _SHELL), list(map(Path, layers)))

    def covering(self, call: ToolCall, subjects: Sequence[Subject], *, rewriting: bool) -> tuple[Rule, Subject] | None:
        """After a `cd` that it cannot follow, Qwen Code asks about any file if there is a rule on files."""
        found = super().covering(call, subjects, rewriting=rewriting)
        if found or not any(map(_loses_folder, parse(command_of(call) or "").commands)):
            return found
        files = [one for one in subjects if isinstance(one, File) and one.sure]
        pairs = ((rule, file) for rule in self.rules() for file in files if rule.about == file.about)
        return next(((rule, replace(file, sure=False)) for rule, file in pairs), None)

    def _with_variables(self, says: Says, text: str, source: str) -> Iterator[Rule]:
        """Qwen Code fills in variables, also from `.env` files, which are not read here."""
        env = {name: value for name, value in self.launch.env.items() if value != WITHHELD}
        filled = _VARIABLE.sub(lambda found: env.get(found[1] or found[2], found[0]), text)
        if _VARIABLE.search(filled):
            says, filled = "unsure", re.sub(r"\([/~.]*\*", "(*", _VARIABLE.sub("*", filled))
        for rule in self._rules_of(says, filled, source):
            yield replace(rule, text=text)

    def _rules_of(self, says: Says, text: str, source: str) -> Iterator[Rule]:
        tool, specifier = split_rule(text)
        name = tool.lower().replace("_", "").removesuffix("tool")
        path = path_pattern(specifier, self.launch.cwd, self.home)
        if name in _RUNNING:
            yield Rule(says, "command", prefix_pattern(specifier), text, source)
        elif name in _WRITING:
            yield Rule(says, "write", path, text, source)
        elif name in _READING or (name in _SEARCHING and specifier):
            yield Rule(says, "read", path, text, source)
        elif name == "webfetch":
            yield Rule(says, "host", host_pattern(specifier), text, source)
        elif tool.startswith("mcp__"):
            yield Rule(says, "tool", "", text, source, tool)
        else:
            own = _SEARCHING.get(name) or _RENAMED.get(name)
            own = own or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool.removesuffix("Tool"))
            yield Rule(says, "tool", specifier, text, source, own)


def _loses_folder(command: Command) -> bool:
    if command.program not in ("cd", "pushd"):
        return command.program == "popd"
    return not command.literal or command.argv[1:] == ("-",)
