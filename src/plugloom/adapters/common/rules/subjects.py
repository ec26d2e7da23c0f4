"""What a rule can be about. Each subject knows the ways in which a pattern can fit it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar, Literal

from plugloom.shell import Command, Invocation, may_run

from .disk import Disk
from .rule import About, Rule, fits

_UNKNOWN = re.compile(r"[$`]")


@dataclass(frozen=True)
class Run:
    """One command of a line, with the variables that are known filled in."""

    about: ClassVar[About] = "command"
    sure: ClassVar = True
    text: str
    """As written."""
    command: Command | None = None
    """None where `text` is the whole line."""

    def covered_by(self, rule: Rule) -> bool:
        if not rule.pattern or any(fits(spelling, rule.pattern) for spelling in self._spellings):
            return True
        pattern = " ".join(rule.pattern.split())  # a rule pasted from a web page may have no-break spaces
        if self.command is None:
            return self._may_hide(pattern)
        return self._fits_past_options(pattern) or self._invokes(pattern)

    @cached_property
    def _argv(self) -> tuple[str, ...]:
        return (self.command.program, *self.command.argv[1:]) if self.command else ()

    @cached_property
    def _spellings(self) -> set[str]:
        """With and without its assignments, its quotes and its program's folder."""
        if self.command is None:
            return {self.text}
        plain = {self.text, " ".join(self.command.argv), " ".join(self._argv)}
        return plain | {" ".join([*self.command.env, self.text])}

    def _fits_past_options(self, pattern: str) -> bool:
        """`git push *` fits `git -C . push`, and `git $ACTION`, whose second word could be anything."""
        argv, leading = self._argv, list(takewhile(lambda word: "*" not in word, pattern.split()))
        if not leading:
            return bool(_UNKNOWN.search(argv[0]))
        leading[0] = leading[0].rpartition("/")[2]
        places = [0]
        for word in leading:
            ends = [at + 1 for at in places if argv[at] == word]
            if any(_UNKNOWN.search(argv[at]) and not self._is_value(at) for at in places):
                return True
            places = sorted({at for end in ends for at in _past_options(argv, end)})
        written = pattern.split()[: len(leading)]
        return any(fits(" ".join([*written, *argv[end:]]), pattern) for end in ends)

    def _may_hide(self, pattern: str) -> bool:
        """As in `printf 'git %s' push | sh`."""
        with suppress(ValueError):
            return bool(may_run(self.text, pattern.removesuffix(" *")))
        return False

    def _is_value(self, at: int) -> bool:
        """As in `git -C "$DIR" status`."""
        return 0 < at < len(self._argv) - 1 and _may_take_value(self._argv[at - 1])

    def _invokes(self, pattern: str) -> bool:
        """`rm -rf *` fits `rm x -fr`."""
        prefix = pattern.removesuffix(" *")
        if self.command and "*" in pattern and "*" not in prefix and prefix.startswith(f"{self._argv[0]} -"):
            with suppress(ValueError):
                return Invocation.parse(prefix).covers(Invocation.of(self.command))
        return False


@dataclass(frozen=True)
class File:
    about: Literal["read", "write"]
    path: str
    disk: Disk
    sure: bool = True
    """False for a mere argument of a program that could do anything with it."""
    removed: bool = False
    """It goes away, with all that is in it."""

    @property
    def text(self) -> str:
        return self.path

    @property
    def names(self) -> frozenset[str]:
        return self.disk.names(self.path)

    def covered_by(self, rule: Rule) -> bool:
        if not rule.pattern:
            return self.sure
        return any(map(self.disk.matcher(rule.pattern).match, self.names))


@dataclass(frozen=True)
class Host:
    about: ClassVar[About] = "host"
    text: str
    sure: bool = True

    def covered_by(self, rule: Rule) -> bool:
        """A domain stands for its subdomains too."""
        if not rule.pattern:
            return self.sure
        return fits(self.text, rule.pattern) or fits(self.text, f"*.{rule.pattern}")


@dataclass(frozen=True)
class Tool:
    about: ClassVar[About] = "tool"
    sure: ClassVar = True
    text: str
    """One of its names: ours, or the CLI's."""
    args: Mapping[str, Any]

    def covered_by(self, rule: Rule) -> bool:
        """`mcp__db` stands for all of that server's tools."""
        name, wanted = _plain_name(self.text), _plain_name(rule.tool)
        if not (fits(name, wanted) or name.startswith(f"{wanted}__")):
            return False
        return not rule.pattern or any(self._has_argument(part.strip()) for part in rule.pattern.split(","))

    def _has_argument(self, pattern: str) -> bool:
        name, colon, value = pattern.partition(":")
        if colon and name.strip() in self.args:
            return fits(str(self.args[name.strip()]).lower(), value.strip().lower())
        pattern = re.sub(r":\*$", "*", pattern)
        return any(isinstance(given, str) and fits(given.lower(), pattern.lower()) for given in self.args.values())


Subject = Run | File | Host | Tool


def covers(rule: Rule, subject: Subject) -> bool:
    return rule.about == subject.about and subject.covered_by(rule)


def _may_take_value(word: str) -> bool:
    return word.startswith(("-", "+")) and "=" not in word


def _past_options(argv: Sequence[str], start: int) -> Iterator[int]:
    """Each place from `start` on that has only options before it. Any option may or may not take the next word."""
    for at in range(start, len(argv)):
        yield at
        is_option = argv[at].startswith(("-", "+"))
        if not is_option and not (at > start and _may_take_value(argv[at - 1])):
            return


def _plain_name(tool: str) -> str:
    """CLIs differ in what they make of a dot or a dash in a server's name."""
    return re.sub(r"[^a-z0-9*]", "_", tool.lower())
