"""What the person's permission rules make of a tool call, where Claude Code cannot be asked.

Both answers lean the safe way: `allows` says yes only where Claude surely would, and `refusal` names every rule
that might apply.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from plugloom.model.events import ToolCall, Verdict
from plugloom.shell import Command, parse, read_only

_FAMILIES = {"Read": ("Read", "Grep", "Glob"), "Edit": ("Edit", "MultiEdit", "Write", "NotebookEdit")}
_FAMILIES |= {"Task": ("Task", "Agent"), "Bash": ("Bash", "Monitor")}
# Claude looks into the arguments of these, and may ask although an allow rule names them.
_INSPECTED = re.compile(
    r"cd|pushd|popd|ls|find|mkdir|touch|rm|rmdir|mv|cp|ln|cat|head|tail|sort|uniq|wc|cut|paste|column|tr|file|stat|diff"
    r"|[gmn]?awk|strings|hexdump|od|base64|nl|[ef]?grep|rg|sed|jq|tee|sha\d+sum|md5sum|cmp|comm|printf|test|read"
    r"|source|\.|eval|exec|export|set|trap|alias|watch|xargs|sudo|doas|env|setsid|flock|ionice|command|builtin"
)
_HARMLESS = re.compile(r"""true|pwd|echo( [\w =:.-]*| "[\w =:.-]*"| '[\w =:.-]*')?""")
# Auto mode drops broad allow rules, and what it does in their place cannot be known here.
_MODES_WITH_ALLOW_RULES = ("default", "manual", "acceptEdits", "dontAsk", "bypassPermissions")
_MODES_THAT_REFUSE = ("plan", "dontAsk", "auto")


@dataclass(frozen=True, slots=True)
class Rule:
    """`Tool` or `Tool(specifier)`."""

    tool: str
    specifier: str = ""
    anchor: Path = Path("/")
    """The folder that a path with one leading slash starts from."""
    home: Path = Path("/")

    @classmethod
    def parse(cls, text: str, anchor: Path, home: Path) -> Self:
        tool, _, rest = text.strip().partition("(")
        specifier = re.sub(r"\\([()])", r"\1", rest.removesuffix(")")).strip()
        return cls(tool, "" if specifier == "*" else specifier, anchor, home)

    def __str__(self) -> str:
        return f"{self.tool}({self.specifier})" if self.specifier else self.tool

    def might_cover(self, call: ToolCall, cwd: Path) -> bool:
        if call.command is not None and self.tool in ("Read", "Edit"):
            files = _files(call.command, cwd, written=self.tool == "Edit")
            return bool(self.specifier) and any(map(self._fits_path, files))
        family = _FAMILIES.get(self.tool, ())
        if not (call.tool in family or fnmatchcase(call.tool, self.tool) or call.tool.startswith(f"{self.tool}__")):
            return False
        if not self.specifier or self._fits_parameter(call.args):
            return True
        if isinstance(command := call.args.get("command"), str):
            unread = not parse(command).complete and re.split(r"[\s:*]", self.specifier)[0] in command
            return unread or any(map(self.fits_command, _spellings(command)))
        if self.specifier.startswith("domain:"):
            return fnmatchcase(_host(call.args.get("url")), self.specifier.removeprefix("domain:").lower().rstrip("."))
        if call.tool in (*_FAMILIES["Read"], *_FAMILIES["Edit"]):
            return any(map(self._fits_path, _both_ways(cwd / str(call.path or call.args.get("path", "")))))
        return any(isinstance(value, str) and self.fits_command(value) for value in call.args.values())

    def fits_command(self, text: str) -> bool:
        """`ls *` and `ls:*` fit `ls` and `ls -l`, but not `lsof`."""
        pattern = re.sub(r":\*$", " *", self.specifier)
        return _fits(text, pattern or "*") or (pattern.count("*") == 1 and text == pattern.removesuffix(" *"))

    def _fits_parameter(self, args: Mapping[str, Any]) -> bool:
        name, colon, value = self.specifier.partition(":")
        return bool(colon) and name.strip() in args and _fits(str(args[name.strip()]).lower(), value.strip().lower())

    def _fits_path(self, path: Path) -> bool:
        """A pattern that starts from no fixed folder is tried at every depth, and `*` crosses folders."""
        pattern = self.specifier.removesuffix("/**").rstrip("/").replace("**/", "*")
        if pattern.startswith("//"):
            pattern = pattern[1:]
        elif pattern.startswith("/"):
            pattern = f"{self.anchor}{pattern}"
        elif pattern.startswith("~"):
            pattern = f"{self.home}{pattern[1:]}"
        else:
            pattern = "*/" + re.sub(r"^(\.\.?(/|$))+", "", pattern)
        name, pattern = str(path).lower(), pattern.lower().rstrip("/")
        return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*")


@dataclass(frozen=True, slots=True)
class Rules:
    """The rules of every settings file and flag, taken together."""

    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    unsandboxed: tuple[Rule, ...] = ()
    """The commands that run outside Claude's sandbox."""

    def refusal(self, call: ToolCall, cwd: Path) -> Rule | None:
        """A deny or ask rule that might cover the call."""
        return next((rule for rule in (*self.deny, *self.ask) if rule.might_cover(call, cwd)), None)

    def verdict(self, call: ToolCall, cwd: Path, project: Path, mode: str) -> tuple[Verdict, bool]:
        """`ToolCalled.verdict` and `ruled`. `project` is the folder that Claude works in, and `cwd` its shell's."""
        if call.args.get("dangerouslyDisableSandbox") or self.refusal(call, cwd):
            return "unknown", True
        if call.command and self._allows(call.command, cwd, project, mode):
            return "allow", False
        return "unknown", mode in _MODES_THAT_REFUSE

    def objection(self, original: ToolCall, rewritten: ToolCall, cwd: Path) -> str | None:
        """Why the original's verdict does not carry over to a rewrite, if it does not."""
        if rule := self.refusal(rewritten, cwd):
            return f"the person's rule {rule} might cover the rewritten call"
        if any(rule.might_cover(original, cwd) for rule in self.unsandboxed):
            return "the original runs outside the sandbox, and the rewrite would not"
        return None

    def _allows(self, text: str, cwd: Path, project: Path, mode: str) -> bool:
        script = parse(text)
        if not script.plain or not script.commands or re.search(r"\n\s*#|\\\s|[^\S \n]", text):
            return False
        if not Path(os.path.realpath(cwd)).is_relative_to(os.path.realpath(project)):
            return False
        rules = [rule for rule in self.allow if rule.tool == "Bash"] if mode in _MODES_WITH_ALLOW_RULES else []
        if mode == "bypassPermissions":
            rules = [Rule("Bash")]
        commands = [command for command in script.commands if not command.via]
        if any(one.env or not one.literal or any(to.touches_file for to in one.redirects) for one in commands):
            return False
        sources = [(command, text[slice(*command.span)]) for command in commands]
        if len(commands) > 1 and _enters_subfolder(commands[0], cwd, project):
            # After a `cd`, Claude asks about git and about whatever names files.
            return all(one.program != "git" and _covered(source, rules) for one, source in sources[1:])
        return all(self._allows_one(command, source, cwd, project, rules) for command, source in sources)

    def _allows_one(self, command: Command, source: str, cwd: Path, project: Path, rules: list[Rule]) -> bool:
        if command.program == "git" and (os.path.lexists(cwd / "HEAD") or _leaves(command, cwd, project)):
            return False  # with a HEAD here, git could take the folder for a bare repository and run its hooks
        if paths := read_only(source, cwd, project):
            searches = command.program in ("grep", "rg") and any(map(os.path.isdir, paths))
            return not (searches and any(rule.tool == "Read" for rule in (*self.deny, *self.ask)))
        return bool(_HARMLESS.fullmatch(source)) or _covered(source, rules)


def _covered(source: str, rules: list[Rule]) -> bool:
    source = re.sub(r"^timeout \d+ (?=\w)", "", source)  # Claude matches what it starts
    programs = (command.program for command in parse(source).commands)
    return not any(map(_INSPECTED.fullmatch, programs)) and any(rule.fits_command(source) for rule in rules)


def _enters_subfolder(command: Command, cwd: Path, project: Path) -> bool:
    names_one = command.argv[0] == "cd" and len(command.argv) == 2 and _could_be_file(command.argv[1])
    return names_one and not _leaves(command, cwd, project)


def _fits(text: str, pattern: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(text, re.sub(r"([?\[])", r"[\1]", pattern))


def _spellings(text: str) -> Iterator[str]:
    """The whole line, and each command in it: as written, without its quotes, and without its folder."""
    yield text.strip()
    for command in parse(text).commands:
        written = text[slice(*command.span)]
        yield from (written, " ".join([*command.env, written]), " ".join(command.argv))
        yield " ".join([command.program, *command.argv[1:]])


def _files(text: str, cwd: Path, *, written: bool) -> Iterator[Path]:
    """Every word of a command line that could name a file, from each folder that the line visits."""
    folders = [cwd]
    for command in parse(text).commands:
        names = [redirect.target for redirect in command.redirects if not redirect.operator.startswith("<<")]
        if not (written and read_only(text[slice(*command.span)], cwd, "/")):
            names += [word.rpartition("=")[2] if word.startswith("-") else word for word in command.argv[1:]]
        paths = [folder / os.path.expanduser(name) for folder in folders for name in names if _could_be_file(name)]
        if command.program in ("cd", "pushd"):
            folders += paths[-1:]
        for path in paths:
            yield from _both_ways(path)
            if not command.literal and os.path.isdir(path.parent):
                yield from (path.parent / name for name in _listing(path.parent) if fnmatchcase(name, path.name))


def _could_be_file(name: str) -> bool:
    return 0 < len(name) < 1024 and name.isprintable() and not name.startswith("-")


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _both_ways(path: Path) -> set[Path]:
    """A rule covers a link by its own name and by its target's."""
    named = Path(os.path.normpath(path))
    return {named, Path(os.path.realpath(path))} if str(path).isprintable() else {named}


def _leaves(command: Command, cwd: Path, project: Path) -> bool:
    words = (word.rpartition("=")[2] for word in command.argv[1:])
    paths = (Path(os.path.realpath(cwd / word)) for word in words if _could_be_file(word))
    return not all(path.is_relative_to(os.path.realpath(project)) for path in paths)


def _host(url: object) -> str:
    try:
        return (urlsplit(str(url)).hostname or "").rstrip(".")
    except ValueError:
        return ""
