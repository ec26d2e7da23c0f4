"""Read a CLI's arguments well enough to find a flag, or to drop the first prompt before a resume."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple


class Argument(NamedTuple):
    flag: str
    """Empty for a positional argument."""
    values: list[str]
    words: list[str]
    """As they were typed."""


@dataclass(frozen=True)
class Grammar:
    """The flags that take values. All others are taken for switches."""

    one: Collection[str] = ()
    optional: Collection[str] = ()
    many: Collection[str] = ()
    switches: Collection[str] = ()
    """Those that are known to take none."""

    def extended(self, other: "Grammar") -> "Grammar":
        """With the flags of another grammar that this one does not know."""

        def new(flags: Collection[str]) -> list[str]:
            return [flag for flag in flags if not self._knows(flag)]

        return Grammar(
            one=[*self.one, *new(other.one)],
            optional=[*self.optional, *new(other.optional)],
            many=[*self.many, *new(other.many)],
            switches=[*self.switches, *new(other.switches)],
        )

    def doubts(self, args: Sequence[str]) -> dict[str, str]:
        """Each flag that it does not know, with the next word if that may be its value."""
        return {
            first.flag: second.words[0]
            for first, second in pairwise(self.read(args))
            if first.words == [first.flag] and not self._knows(first.flag) and not second.words[0].startswith("-")
        }

    def read(self, args: Sequence[str]) -> Iterator[Argument]:
        words = list(args)
        while words:
            word = words.pop(0)
            if word == "--":
                yield Argument("", words, [word, *words])
                return
            flag, equals, value = word.partition("=")
            if not word.startswith("-") or word == "-":
                yield Argument("", [word], [word])
            elif equals:
                yield Argument(flag, [value], [word])
            else:
                count = self._count_values(flag, words)
                values, words = words[:count], words[count:]
                yield Argument(flag, values, [word, *values])

    def _count_values(self, flag: str, following: Sequence[str]) -> int:
        if flag in self.one:
            return 1
        plain = next((i for i, word in enumerate(following) if word.startswith("-")), len(following))
        if flag in self.optional:
            return min(plain, 1)
        if flag in self.many:
            return plain
        return 0

    def has(self, args: Sequence[str], *flags: str) -> bool:
        return any(argument.flag in flags for argument in self.read(args))

    def values(self, args: Sequence[str], *flags: str) -> list[str]:
        """The values given to these flags. The flag "" gives the positional arguments."""
        return [value for argument in self.read(args) if argument.flag in flags for value in argument.values]

    def last_value(self, args: Sequence[str], *flags: str) -> str:
        """The one that counts, of a flag that is given twice. Empty if there is none."""
        return next(reversed(self.values(args, *flags)), "")

    def first_word(self, args: Sequence[str]) -> str:
        """The first positional argument, which is a subcommand or a prompt. Empty if there is none."""
        return next(iter(self.values(args, "")), "")

    def without(self, args: Sequence[str], *flags: str) -> list[str]:
        """The arguments without these flags and their values. The flag "" drops the positional arguments."""
        kept: list[Argument] = []
        for argument in self.read(args):
            if argument.flag not in flags:
                at = len(kept)
                while at and not argument.flag and argument.words[0] != "--" and self._takes_more(kept[at - 1]):
                    at -= 1  # or a prompt would become a value of the flag before a dropped one
                kept.insert(at, argument)
        return [word for argument in kept for word in argument.words]

    def _knows(self, flag: str) -> bool:
        return any(flag in kind for kind in (self.one, self.optional, self.many, self.switches))

    def _takes_more(self, argument: Argument) -> bool:
        is_open = argument.flag in self.many or (argument.flag in self.optional and not argument.values)
        return is_open and argument.words[0] == argument.flag


def with_flags(args: Sequence[str], *flags: str) -> list[str]:
    """The person's arguments with more flags at their end, where none can swallow a word of the prompt."""
    end = args.index("--") if "--" in args else len(args)
    return [*args[:end], *flags, *args[end:]]
