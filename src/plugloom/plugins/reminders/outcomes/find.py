"""What a `find` command would delete. The real `find` says so, with only its tests left in the expression."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from pathlib import Path

from plugloom import shell

from .repository import CannotTell, Site

_REMOVERS = ("rm", "unlink", "shred")
_LEADING = ("-H", "-L", "-P", "-E", "-x", "-s")
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTING = ("-print", "-print0", "-ls")
_MAY_HOLD = ("!", "-false")
"""In place of a program that tests each file: it passes all, but does not count as sparing none."""
_BARE = re.compile(r"[()!,]|-(a|and|o|or|not|d|depth|xdev|mount|prune|empty|true|false|executable|daystart)")
_VALUED = re.compile(
    r"-(i?(name|path|wholename|regex|lname)|regextype|x?type|m(in|ax)depth|[acm](time|min)|newer\w*|size|perm|user|group)"
)
_SPARES_NOTHING = re.compile(r"( -(d|depth|xdev|mount|true|type f|mindepth 1))*")
_EACH_ENTRY = re.compile(r"( -(mindepth|maxdepth) 1)+")


@dataclass(frozen=True)
class Find:
    """A `find` that deletes: by `-delete`, by `-exec rm`, or through a pipe into `xargs rm`."""

    command: shell.Command
    remover: shell.Command | None
    """The `rm` that it starts or feeds."""

    @property
    def is_recursive(self) -> bool:
        """Whether a folder that it finds goes with all that is in it."""
        return self.remover is not None and "-r" in shell.Invocation.of(self.remover).options

    @property
    def roots(self) -> list[str]:
        return self._parts()[1] or ["."]

    def takes_everything(self) -> bool:
        """Whether no file below its roots is spared."""
        if self.remover and self.remover.via[-1] not in ("find", "xargs"):  # a script may spare some
            return False
        try:
            tests = "".join(f" {word}" for word in takewhile(lambda word: word != "-print0", self._harmless_words()))
        except CannotTell:
            return False
        return bool(_SPARES_NOTHING.fullmatch(tests) or (self.is_recursive and _EACH_ENTRY.fullmatch(tests)))

    def found(self, site: Site) -> set[Path]:
        """The paths that it would delete, with the links above them followed. Raises CannotTell."""
        roots = [path for root in self.roots for path in shell.paths(self.command, root, site.cwd)]
        folder = shell.paths(self.command, ".", site.cwd)[0]
        listing = self._listing()
        unsettled = {word.text for word in self.command.words if not word.literal and re.search("[$`]", word.text)}
        if not unsettled.isdisjoint(listing):
            raise CannotTell("its arguments are settled only as it runs")
        # A test such as `-path './src/*'` depends on how a root is spelled.
        spelled = self.roots if all(os.path.lexists(folder / root) for root in self.roots) else map(str, roots)
        program = shutil.which("find") or "/usr/bin/find"  # now, or a relative entry of PATH would mean the project's
        argv = [program, *self._parts()[0], *spelled, *listing]
        try:
            listed = subprocess.run(
                argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=site.seconds_left, check=False
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            raise CannotTell("find gives no answer") from None
        paths = (folder / os.fsdecode(name) for name in listed.stdout.split(b"\0") if name)
        return set(map(real, paths))

    def _parts(self) -> tuple[list[str], list[str], list[str]]:
        """Its leading options, its roots and its expression."""
        words = self.command.argv[1:]
        leading = list(takewhile(_LEADING.__contains__, words))
        roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words[len(leading) :]))
        return leading, roots, list(words[len(leading) + len(roots) :])

    def _listing(self) -> list[str]:
        """An expression that changes nothing, and prints what this one would delete."""
        words = list(self._harmless_words())
        if "-print0" in words:
            return words
        return ["(", *(words or ["-true"]), ")", "-print0"]

    def _harmless_words(self) -> Iterator[str]:
        is_piped = self.remover is not None and "xargs" in self.remover.via
        words = iter(self._parts()[2])
        for word in words:
            if word in _RUNNING:
                started = " ".join(takewhile(lambda each: each not in (";", "+"), words))
                if self.remover and self.remover.program in re.findall(r"\w+", started):
                    yield "-print0"
                else:
                    yield from _MAY_HOLD
            elif word == "-delete" or (word in _PRINTING and is_piped):
                yield "-print0"
            elif word in _PRINTING:
                yield "-true"
            elif _BARE.fullmatch(word):
                yield word
            elif _VALUED.fullmatch(word):
                yield from (word, next(words, ""))
            else:
                raise CannotTell(f"find's {word} is not known")


def deleting_finds(commands: list[shell.Command]) -> Iterator[Find]:
    # A step of a line is a command and all that it starts.
    steps = [list(step) for _, step in groupby(commands, lambda command: command.span)]
    for step, following in pairwise([*steps, []]):
        fed = [each for each in following if each.piped and "xargs" in each.via]
        started = [each for each in step if "find" in each.via]
        remover = next((each for each in (*started, *fed) if each.program in _REMOVERS), None)
        for command in step:
            if command.program == "find" and not command.remote and (remover or "-delete" in command.argv):
                yield Find(command, remover)


def real(path: Path) -> Path:
    """A link is deleted itself, so only the folders above it are resolved."""
    return Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
