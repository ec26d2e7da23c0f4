"""What a `find` command would delete. The real `find` says so, with only its tests left in the expression."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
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
_PICKS_LINES = re.compile(r"-[EFGPivwxzZ]+")
"""With only these options, `grep` reads no file and prints whole lines."""


@dataclass(frozen=True)
class Find:
    """A `find` that deletes: by `-delete`, by `-exec rm`, or through a pipe into `xargs rm`."""

    command: shell.Command
    remover: shell.Command | None
    """The `rm` that it starts or feeds."""
    between: tuple[shell.Command, ...] = ()
    """What the names pass through on their way to `xargs`. Only a plain `grep` is known to spare some."""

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
        if self.between:  # so may what the names pass through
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
        listed = _output_of("find", [*self._parts()[0], *spelled, *listing], folder, site)
        for grep in filter(_only_picks_lines, self.between):
            listed = _output_of("grep", ["-z", *grep.argv[1:]], folder, site, listed)
        paths = (folder / os.fsdecode(name) for name in listed.split(b"\0") if name)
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
    for number, find in enumerate(commands):
        if find.program != "find" or find.remote:
            continue
        later = commands[number + 1 :]
        started = _started_by(find, later)
        pipeline = list(takewhile(lambda command: command.piped, later[len(started) :]))
        if (remover := _remover(started, "find")) or "-delete" in find.argv:
            yield Find(find, remover)
        elif remover := _remover(pipeline, "xargs"):
            before = pipeline[: pipeline.index(remover)]
            yield Find(find, remover, tuple(each for each in before if each.program not in remover.via))


def _started_by(command: shell.Command, later: list[shell.Command]) -> list[shell.Command]:
    """They come straight after it, with its own second readings."""
    return list(takewhile(lambda each: len(each.via) > len(command.via), later))


def _remover(commands: list[shell.Command], starter: str) -> shell.Command | None:
    return next((each for each in commands if starter in each.via and each.program in _REMOVERS), None)


def _only_picks_lines(command: shell.Command) -> bool:
    operands = [word for word in command.argv[1:] if not _PICKS_LINES.fullmatch(word)]
    is_one_pattern = len(operands) == 1 and not operands[0].startswith("-")
    return command.program == "grep" and "xargs" not in command.via and command.literal and is_one_pattern


def _output_of(name: str, args: list[str], folder: Path, site: Site, given: bytes = b"") -> bytes:
    program = shutil.which(name) or f"/usr/bin/{name}"  # now, or a relative entry of PATH would mean the project's
    try:
        ran = subprocess.run(
            [program, *args], cwd=folder, input=given, capture_output=True, timeout=site.seconds_left, check=False
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise CannotTell(f"{name} gives no answer") from None
    return ran.stdout


def real(path: Path) -> Path:
    """A link is deleted itself, so only the folders above it are resolved."""
    return Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
