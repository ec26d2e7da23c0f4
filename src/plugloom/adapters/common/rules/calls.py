"""Take a call apart into what a rule can be about.

`shell.changes` names the files that a line surely changes. To those, this adds each that it may read or change.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from plugloom.adapters.common.records import raw_of
from plugloom.model.events import ToolCall
from plugloom.shell import Command, Invocation, changes, parse

from .disk import Disk
from .rule import host_pattern
from .subjects import File, Host, Run, Subject, Tool

_READING_TOOLS = ("Read", "Grep", "Glob", "LS", "list_directory", "zoom_image")
_READERS = re.compile(
    r"([bxgl]?z)?cat|tac|nl|head|tail|less|more|most|wc|file|stat|readlink|realpath|diff3?|cmp|(md5|sha\d+|ck|b2)?sum"
    r"|strings|hexdump|od|cut|paste|join|column|fold|(un)?expand|base32|tr|jq|(e|f|z|bz)?grep|rg|ag|ack|lsd?|v?dir"
    r"|e[xz]a|du"
)
_FILTERS = re.compile(r"sed|g?awk|perl|sort|uniq|xxd|base64|sdiff|find|tree")
"""These read their files, and with the right option they write one."""
_COPIERS = re.compile(r"cp|mv|install|dd|rsync|scp|ln")
_CHANGERS = re.compile(r"touch|mkdir|mkfifo|tee|rm|rmdir|unlink|shred|truncate|chmod|chown|chgrp|rename|patch")
_FETCHERS = ("curl", "wget", "fetch")
_FILELESS = ("echo", "printf", "cd", "pushd", "test", "[", "[[", "true", "false", "export", "basename", "dirname")
_GIT_READERS = frozenset(["add", "blame", "commit", "diff", "grep", "log", "ls-files", "show", "status"])
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|bash|sh|zsh|source|\.")
_IN_PLACE = re.compile(r"-[a-zE0]{0,3}i(?!name|path|regex)|--in-?place|inplace")
_MAY_WRITE = re.compile(r"^(-o|--output|-delete|-fprint)|>|\bw ")
_ATTACHED_PATH = re.compile(r"-[oOC].")
_SOUGHT = re.compile(r""" -i?name +['"]?([\w.-]+)(?=['"]?(?:\s|$))""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_ASSIGNMENT = re.compile(r"""\b(\w+)=("[^"]*"|'[^']*'|[^\s;&|)]*)""")
_NAME = re.compile(r"""[^\s'"`;&|<>()=,{}]+""")
_URL = re.compile(r"""\b[a-z]+://(?:[^\s/@'"]*@)?([^\s/'"?#]+)""", re.IGNORECASE)
_FILLED_IN = re.compile(r"[$`{]")
_POSSIBLE_PATH = re.compile(r"[^\0\ud800-\udfff]{1,4096}")
_MAX_VALUE = 500
_MAX_MATCHES = 1000
_MAX_SOUGHT = 10
_MAX_WILD_LEVELS = 2


def subjects_of(call: ToolCall, cwd: Path, env: Mapping[str, str]) -> Iterator[Subject]:
    """`env` is the CLI's environment."""
    disk = Disk(cwd)
    for name in {call.tool, str(raw_of(call)["tool"])}:
        yield Tool(name, call.args)
    if (line := command_of(call)) is not None:
        start = next((call.args[key] for key in ("directory", "dir_path") if call.args.get(key)), "")
        yield from _Line(line, cwd / str(start), disk, env).subjects()
    for path in call.edits:
        yield from (File("write", one, disk) for one in _paths([str(path)], [str(cwd)], env))
    if call.tool in _READING_TOOLS:
        named = str(call.path or call.args.get("path") or ".")
        yield from (File("read", one, disk) for one in _paths([named], [str(cwd)], env))
    if call.tool == "WebFetch":
        hosts = _URL.findall(str(call.args)) or [str(call.args.get("url"))]
        yield from (Host(host_pattern(host)) for host in hosts)


def command_of(call: ToolCall) -> str | None:
    """Monitor runs a command too."""
    command = call.args.get("command")
    if isinstance(command, str) and call.tool.lower() in ("bash", "monitor"):
        return command
    return None


class _Line:
    def __init__(self, text: str, start: Path, disk: Disk, env: Mapping[str, str]) -> None:
        self._text, self._disk, self._env = text, disk, env
        self._start = str(start)
        self._folders = [self._start]
        """Where the command at hand runs, whether or not the line's `cd`s succeed."""
        self._searched: set[str] = set()
        """The programs for which the whole line has been searched for names."""
        self._sought = _SOUGHT.findall(text)[:_MAX_SOUGHT]
        """The whole names that `find` looks for."""
        self._variables = _variables(text, {**env, "PWD": str(start)})

    def subjects(self) -> Iterator[Subject]:
        yield Run(self._text.strip())
        commands = parse(self._text).commands
        wrappers = {(one.span, len(one.via) - 1) for one in commands}
        for written in commands:
            command = self._filled_in(written)
            self._folders = list({self._start, *_paths([self._expanded(command.folder)], [self._start], self._env)})
            yield Run(self._text[slice(*command.span)], command)
            yield from self._redirected(command)
            if (command.span, len(command.via)) not in wrappers or command.program == "find":
                yield from self._arguments(command)
        for change in changes(self._text, self._start):
            if _POSSIBLE_PATH.fullmatch(str(change.path)):
                yield File("write", str(change.path), self._disk, removed=change.how == "delete")

    def _filled_in(self, command: Command) -> Command:
        words = [word if word.literal else replace(word, text=self._expanded(word.text)) for word in command.words]
        return replace(command, words=tuple(words))

    def _expanded(self, text: str) -> str:
        return _VARIABLE.sub(lambda found: self._variables.get(found[1] or found[2], found[0]), text)

    def _redirected(self, command: Command) -> Iterator[File]:
        for redirect in command.redirects:
            if redirect.touches_file and not redirect.operator.startswith("<<"):
                names = self._with_hidden([self._expanded(redirect.target)], redirect.operator)
                yield from self._files(names, reads=">" not in redirect.operator, writes=">" in redirect.operator)

    def _arguments(self, command: Command) -> Iterator[Subject]:
        program, words = command.program, command.argv[1:]
        if program in _FILELESS and not command.consumed:
            return
        for word in words:
            yield from (Host(host_pattern(host), program in _FETCHERS) for host in _URL.findall(word))
        given = [*words, *(word.partition("=")[2] for word in words if "=" in word)]
        given += [word[2:] for word in words if _ATTACHED_PATH.match(word)]
        fed = not {"xargs", "find"}.isdisjoint(command.via)
        if fed or program == "find":  # a look one folder down, where settings lie; the whole tree would take too long
            given += [f"{folder}/{name}" for name in self._sought for folder in ("*", ".*")]
        names = self._with_hidden(given, program, fed=fed)
        if _READERS.fullmatch(program):
            yield from self._files(names or ["."], reads=True)
        elif _CHANGERS.fullmatch(program):
            yield from self._files(names, writes=True)
        elif _COPIERS.fullmatch(program):
            yield from self._files(names, reads=True)
            yield from self._files(_copied_to(command) or names, writes=True)
        elif _FILTERS.fullmatch(program):
            yield from self._files(names or ["."], reads=True, writes=any(map(_IN_PLACE.match, words)))
            if program == "perl" or any(map(_MAY_WRITE.search, words)):
                yield from self._unknown(command, names)
        elif program in _FILELESS or _only_reads_git(command):
            yield from self._files(names, reads=True, sure=False)
        else:
            yield from self._unknown(command, names)

    def _unknown(self, command: Command, names: list[str]) -> Iterator[Subject]:
        """A program that could do anything with each name that it is given, even inside a script."""
        words = command.argv[1:]
        if command.program in _FETCHERS:
            yield from (Host(host_pattern(word)) for word in words if not word.startswith("-"))
        names = names + _NAME.findall(" ".join([*words, command.input or ""]))
        yield from self._files(names, reads=True, sure=False)
        if words and _INTERPRETER.fullmatch(command.program):
            names = [name for name in names if name != words[0]]  # the script that it runs
        yield from self._files(names, writes=True, sure=False)

    def _with_hidden(self, names: list[str], taker: str, *, fed: bool = False) -> list[str]:
        """A name that a loop, a substitution or `xargs` fills in may stand anywhere in the line."""
        if taker in self._searched or not (fed or any(map(_FILLED_IN.search, names))):
            return names
        self._searched.add(taker)
        return names + _NAME.findall(self._expanded(self._text))

    def _files(
        self, names: list[str], *, reads: bool = False, writes: bool = False, sure: bool = True
    ) -> Iterator[File]:
        for path in _paths([name for name in names if not name.startswith("-")], self._folders, self._env):
            if reads:
                yield File("read", path, self._disk, sure)
            if writes:
                yield File("write", path, self._disk, sure)


def _variables(text: str, env: Mapping[str, str]) -> dict[str, str]:
    """The values that are certain: of the environment, and of what the line sets just once."""
    known = dict(env)
    assignments = _ASSIGNMENT.findall(text)
    counts = Counter(name for name, _ in assignments)
    for name, value in assignments:
        known[name] = _VARIABLE.sub(lambda found: known.get(found[1] or found[2], found[0]), value.strip("'\""))
        if counts[name] > 1 or len(known[name]) > _MAX_VALUE:
            del known[name]
    for name in re.findall(r"\b(?:for|read(?: -\w+)*) (\w+)", text):
        known.pop(name, None)
    return known


def _paths(names: Iterable[str], folders: Iterable[str], env: Mapping[str, str]) -> Iterator[str]:
    for name in dict.fromkeys(names):
        if not _POSSIBLE_PATH.fullmatch(name):
            continue
        if name == "~" or name.startswith("~/"):
            name = (env.get("HOME") or os.path.expanduser("~")) + name[1:]
        wild_levels = sum(map(glob.has_magic, name.split("/")))
        for folder in folders:
            yield os.path.join(folder, name)
            if 0 < wild_levels <= _MAX_WILD_LEVELS:
                matches = islice(glob.iglob(name, root_dir=folder), _MAX_MATCHES)
                yield from (os.path.join(folder, match) for match in matches)


def _copied_to(command: Command) -> list[str]:
    """What `cp a b` writes, whether or not `b` is a folder. Empty where an option could mean something else."""
    options = [word for word in command.argv[1:] if word.startswith("-")]
    *sources, target = [word for word in command.argv[1:] if not word.startswith("-")] or [""]
    inside = [os.path.join(target, os.path.basename(source.rstrip("/"))) for source in sources]
    if not sources or command.program == "dd" or _FILLED_IN.search(target):
        return []
    if command.program == "cp" and all(re.fullmatch(r"-[afinprRuv]+", option) for option in options):
        return [target, *inside]
    return [target, *inside, *sources, *(option.partition("=")[2] for option in options)]


def _only_reads_git(command: Command) -> bool:
    if command.program != "git":
        return False
    git = Invocation.of(command)
    return not _GIT_READERS.isdisjoint(git.operands[:1]) and "--output" not in git.options
