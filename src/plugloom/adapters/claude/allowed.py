"""The commands that Claude Code surely runs without asking, for hooks, which cannot ask it. In doubt, it does not."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from plugloom.adapters.common.rules import split_rule
from plugloom.shell import Command, parse, read_only

# Claude looks into the arguments of these, and may ask although an allow rule names them.
_INSPECTED = re.compile(
    r"cd|pushd|popd|ls|find|mkdir|touch|rm|rmdir|mv|cp|ln|cat|head|tail|sort|uniq|wc|cut|paste|column|tr|file|stat|diff"
    r"|[gmn]?awk|strings|hexdump|od|base64|nl|[ef]?grep|rg|sed|jq|tee|sha\d+sum|md5sum|cmp|comm|printf|test|read"
    r"|source|\.|eval|exec|export|set|trap|alias|watch|xargs|sudo|doas|env|setsid|flock|ionice|command|builtin"
)
_HARMLESS = re.compile(r"""true|pwd|echo( [\w =:.-]*| "[\w =:.-]*"| '[\w =:.-]*')?""")
# Auto mode drops broad allow rules, and what it does in their place cannot be known here.
_MODES_WITH_ALLOW_RULES = ("default", "manual", "acceptEdits", "dontAsk", "bypassPermissions")


@dataclass(frozen=True, slots=True)
class Allowed:
    rules: Sequence[str]
    """The allow rules, as written."""
    guards_reading: bool
    """There is an ask or deny rule on reading, which a search of a folder could meet."""
    cwd: Path
    project: Path
    mode: str

    def covers(self, text: str) -> bool:
        script = parse(text)
        if not script.plain or not script.commands or re.search(r"\n\s*#|\\\s|[^\S \n]", text):
            return False
        if not self._is_inside(self.cwd):
            return False
        commands = [command for command in script.commands if not command.via]
        if any(one.env or not one.literal or any(to.touches_file for to in one.redirects) for one in commands):
            return False
        sources = [(command, text[slice(*command.span)]) for command in commands]
        if len(commands) > 1 and self._enters_subfolder(commands[0]):
            # After a `cd`, Claude asks about git and about whatever names files.
            return all(one.program != "git" and self._by_rule(source) for one, source in sources[1:])
        return all(self._covers_one(command, source) for command, source in sources)

    def _covers_one(self, command: Command, source: str) -> bool:
        if command.program == "git" and (os.path.lexists(self.cwd / "HEAD") or self._leaves(command)):
            return False  # with a HEAD here, git could take the folder for a bare repository and run its hooks
        if paths := read_only(source, self.cwd, self.project):
            searches = command.program in ("grep", "rg") and any(map(os.path.isdir, paths))
            return not (searches and self.guards_reading)
        return bool(_HARMLESS.fullmatch(source)) or self._by_rule(source)

    def _by_rule(self, source: str) -> bool:
        source = re.sub(r"^timeout \d+ (?=\w)", "", source)  # Claude matches what it starts
        if any(_INSPECTED.fullmatch(command.program) for command in parse(source).commands):
            return False
        if self.mode == "bypassPermissions":
            return True
        specifiers = [specifier for tool, specifier in map(split_rule, self.rules) if tool == "Bash"]
        return self.mode in _MODES_WITH_ALLOW_RULES and any(_fits(source, specifier) for specifier in specifiers)

    def _enters_subfolder(self, command: Command) -> bool:
        names_one = command.argv[0] == "cd" and len(command.argv) == 2 and _is_name(command.argv[1])
        return names_one and not self._leaves(command)

    def _leaves(self, command: Command) -> bool:
        words = (word.rpartition("=")[2] for word in command.argv[1:])
        return not all(self._is_inside(self.cwd / word) for word in words if _is_name(word))

    def _is_inside(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.project))


def _fits(command: str, specifier: str) -> bool:
    """`ls *` and `ls:*` fit `ls` and `ls -l`, but not `lsof`. Only `*` is special."""
    pattern = re.sub(r":\*$", " *", specifier) or "*"
    bare = pattern.count("*") == 1 and command == pattern.removesuffix(" *")
    return bare or fnmatchcase(command, re.sub(r"([?\[])", r"[\1]", pattern))


def _is_name(word: str) -> bool:
    return 0 < len(word) < 1024 and word.isprintable() and not word.startswith("-")
