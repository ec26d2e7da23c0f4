"""The parts of a parsed command line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

_BARE_PIECE = re.compile(
    r"""'(?P<single>[^']*)'|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'|(?P<quote>\$?")|\\(?P<escaped>.)|(?P<text>.[^'"\\$`<>(]*)""",
    re.DOTALL,
)
_QUOTED_PIECE = re.compile(r"""(?P<quote>")|\\(?P<escaped>[$`"\\\n])|(?P<text>.[^"\\$`]*)""", re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_ESCAPED_LETTERS = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"\\": b"\\", b"'": b"'", b'"': b'"'}
# Braces expand only around a comma or a range, so HEAD@{1} and find's {} are plain text.
_EXPANDS = re.compile(r"[$`*?(]|\[[^\[]*\]|\{[^{]*(?:,|\.\.)|\}(?:,|\.\.)|(?:^|[=:])~|^=[^=]")
_REMOTE = {"ssh", "docker", "docker-compose", "podman", "kubectl", "oc"}


def unescaped(text: str) -> str:
    """With backslash escapes read as in `$'…'` and by `printf`. Bytes that are not UTF-8 become U+FFFD."""

    def meant(escape: re.Match[bytes]) -> bytes:
        hexadecimal, code_point, octal, letter = escape.groups()
        if hexadecimal:
            return bytes([int(hexadecimal, 16)])
        if code_point:
            return chr(int(code_point, 16)).encode(errors="replace")
        if octal:
            return bytes([int(octal, 8) % 256])
        return _ESCAPED_LETTERS.get(letter, escape[0])

    return _ESCAPE.sub(meant, text.encode(errors="replace")).decode(errors="replace")


@dataclass(frozen=True, slots=True)
class Word:
    """One argument. `text` has its quotes removed; variables and globs stay as written."""

    text: str
    """The argument."""
    literal: bool = True
    """Whether the program receives exactly `text`: the shell expands nothing in it."""
    source: str = field(default="", compare=False, repr=False)
    """As it is written, with its quotes."""

    @classmethod
    def read(cls, source: str, expansions: Mapping[int, int] | None = None) -> Self:
        """Read a word as it is written. `expansions` gives the start and end of each `$(…)`, whose quotes stay."""
        text, unquoted = [], []
        at, in_quotes, literal = 0, False, not expansions
        while piece := (_QUOTED_PIECE if in_quotes else _BARE_PIECE).match(source, at):
            if expansions and at in expansions:
                text.append(source[at : expansions[at]])
                at = expansions[at]
                continue
            at, kind = piece.end(), piece.lastgroup or "text"
            content = piece[kind]
            if kind == "escaped" and content == "\n":
                continue
            if kind == "quote":
                in_quotes, content = not in_quotes, ""
            elif kind == "ansi":
                literal &= "\\" not in content
                content = unescaped(content)
            elif kind == "text" and content[0] in "$`":
                literal = False
            text.append(content)
            unquoted.append(content if kind == "text" and not in_quotes else "_")
        return cls("".join(text), literal and not _EXPANDS.search("".join(unquoted)), source)


@dataclass(frozen=True, slots=True)
class Redirect:
    """A redirection such as `2>&1`: descriptor "2", operator ">&", target "1"."""

    descriptor: str
    """Empty where none is written."""
    operator: str
    """Such as `>`, `>>` or `<`."""
    target: str
    """A file or a descriptor, or the text of a here-document."""

    @property
    def takes_output(self) -> bool:
        """Whether standard output goes to a file or another descriptor."""
        return self.operator.startswith((">", "&>")) and self.descriptor in ("", "1")

    @property
    def touches_file(self) -> bool:
        """Whether it opens a file other than `/dev/null`."""
        copies = self.operator in (">&", "<&") and (self.target.isdigit() or self.target == "-")
        return not copies and self.target != "/dev/null"


@dataclass(frozen=True, slots=True)
class Command:
    """One simple command: a program and its arguments."""

    words: tuple[Word, ...]
    """The program, then its arguments."""
    env: tuple[str, ...] = ()
    """The `NAME=value` assignments in front of it, as written."""
    redirects: tuple[Redirect, ...] = ()
    """In the order written."""
    via: tuple[str, ...] = ()
    """The programs that start it, outermost first: ("sudo", "bash") for `sudo bash -c 'ls'`.
    "$" marks a second reading of a command, with its braces and the line's own variables expanded."""
    piped: bool = False
    """Whether it reads another command's output."""
    consumed: bool = False
    """Whether its output goes to a pipe, a substitution or a file, and not straight to the caller."""
    span: tuple[int, int] = (0, 0)
    """Where its words lie in the text. A command with `via` has the span of the outermost program."""
    folder: str = ""
    """Where the line's `cd`s have led, from the folder that it starts in. `~` and variables stay as written."""
    input: str | None = None
    """What it reads, where the line holds that text: a here-document, or an `echo` that is piped into it."""

    @property
    def argv(self) -> tuple[str, ...]:
        """The text of its words."""
        return tuple(word.text for word in self.words)

    @property
    def program(self) -> str:
        """The program's name without its folder."""
        return self.words[0].text.rpartition("/")[2]

    @property
    def literal(self) -> bool:
        """Whether the shell expands none of its words."""
        return all(word.literal for word in self.words)

    @property
    def remote(self) -> bool:
        """Whether it runs on another machine or in a container."""
        return not _REMOTE.isdisjoint(self.via)


@dataclass(frozen=True, slots=True)
class Doubt:
    """A part of a command line that may run more than can be made out."""

    cause: str
    """Such as "a quote is not closed"."""
    text: str
    """The part."""


@dataclass(frozen=True, slots=True)
class Script:
    """A command line. A wrapper and what it starts are both in `commands`: `sudo ls` gives two."""

    commands: tuple[Command, ...]
    """Every simple command in it, nested ones included."""
    complete: bool
    """Whether all of the text was understood. If not, `commands` holds what could be made out."""
    plain: bool
    """Whether it is complete, and only simple commands joined by `&&`, `||`, `;`, `|` and newlines."""
    doubts: tuple[Doubt, ...] = ()
    """What was not understood, and what is settled only as it runs, such as the program in `$(which git) push`."""
    background: bool = False
    """Whether it starts a command with `&`."""
