"""The parts of a parsed command line."""

import re
from dataclasses import dataclass
from typing import Self

_PIECE = re.compile(
    r"""'(?P<single>[^']*)'|\$'(?P<ansi>(?:[^'\\]|\\.)*)'|"(?P<double>(?:[^"\\]|\\.)*)"|\\(?P<escaped>.)|(?P<bare>.[^'"\\$]*)""",
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(r"\\([$`\"\\])|\\\n")
_ANSI_ESCAPES = {"n": "\n", "t": "\t"}
# Braces expand only around a comma or a range, so HEAD@{1} and find's {} are plain text.
# A bare space or operator means that the grammar ran two words together.
_EXPANDS = re.compile(r"[$`*?\[()<>;|& \t\n]|\{[^{]*(?:,|\.\.)|(?:^|[=:])~|^=[^=]")


@dataclass(frozen=True, slots=True)
class Word:
    """One argument. `text` has its quotes removed; variables and globs stay as written."""

    text: str
    """The argument."""
    literal: bool = True
    """Whether the program receives exactly `text`: the shell expands nothing in it."""

    @classmethod
    def read(cls, source: str) -> Self:
        """Read a word as it is written, with its quotes."""
        text, unquoted, literal = [], [], True
        for match in _PIECE.finditer(source):
            kind = match.lastgroup or "bare"
            piece = match[kind]
            if kind == "double":
                literal &= not re.search(r"[$`]", _IN_DOUBLE_QUOTES.sub("", piece))
                piece = _IN_DOUBLE_QUOTES.sub(r"\1", piece)
            elif kind == "ansi":
                literal &= "\\" not in piece
                piece = re.sub(r"\\(.)", lambda escape: _ANSI_ESCAPES.get(escape[1], escape[1]), piece)
            elif kind == "escaped" and piece == "\n":
                continue
            text.append(piece)
            unquoted.append(piece if kind == "bare" else "_")
        return cls("".join(text), literal and not _EXPANDS.search("".join(unquoted)))


@dataclass(frozen=True, slots=True)
class Redirect:
    """A redirection such as `2>&1`: descriptor "2", operator ">&", target "1"."""

    descriptor: str
    """Empty where none is written."""
    operator: str
    """Such as `>`, `>>` or `<`."""
    target: str
    """A file or a descriptor."""

    @property
    def takes_output(self) -> bool:
        """Whether standard output goes to a file or another descriptor."""
        return ">" in self.operator and self.descriptor in ("", "1")

    @property
    def touches_file(self) -> bool:
        """Whether it opens a file other than `/dev/null`."""
        copies = self.operator in (">&", "<&") and self.target.isdigit()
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
    """The programs that start it, outermost first: ("sudo", "bash") for `sudo bash -c 'ls'`."""
    piped: bool = False
    """Whether it reads another command's output."""
    consumed: bool = False
    """Whether its output goes to a pipe, a substitution or a file, and not straight to the caller."""
    span: tuple[int, int] = (0, 0)
    """Where its words lie in the text. A command with `via` has the span of the outermost program."""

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


@dataclass(frozen=True, slots=True)
class Script:
    """A command line. A wrapper and what it starts are both in `commands`: `sudo ls` gives two."""

    commands: tuple[Command, ...]
    """Every simple command in it, nested ones included."""
    complete: bool
    """Whether all of the text was understood. If not, `commands` holds what could be made out."""
    plain: bool
    """Whether it is complete, and only simple commands joined by `&&`, `||`, `;`, `|` and newlines."""
