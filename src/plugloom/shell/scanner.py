"""Where words, quotes and expansions end, by bash's rules. The grammar builds on this."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from plugloom.shell.syntax import Word

MAX_WORDS = 10_000
MAX_DEPTH = 40

ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(?:\[.*?\])?\+?=", re.DOTALL)
_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+")
_SPACE_IN_ARRAY = re.compile(r"(?:[ \t\n]++|\\\n|#[^\n]*+)*+")
_SUBSCRIPTED = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+\[")
_ANSI_QUOTED = r"\$'(?:[^'\\]++|\\.)*+'"
_BARE_TEXT = re.compile(rf"""[^ \t\n;&|<>()'"\\`$]++|\\.?|'[^']*+'|{_ANSI_QUOTED}""", re.DOTALL)
_QUOTED_TEXT = re.compile(r'[^"\\`$]++|\\.', re.DOTALL)
_ENCLOSED_TEXT = re.compile(rf"""[^'"\\`$<>()\[\]}}]++|\\.|{_ANSI_QUOTED}""", re.DOTALL)
_BRACKET = re.compile(r"[<>()\[\]}]")
_DOCUMENT_TEXT = re.compile(r"(?:[^\\`$]++|\\.?|\$\$|\$(?!\(|\{[\s|]|\\\n)|(?!))*+", re.DOTALL)
_SINGLE_QUOTED = re.compile(r"'([^']*+)'")
_BACKQUOTED = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_SUBSTITUTION = re.compile(r"[$<>]\(|\$\{[ \t\n|]")
_DOLLAR = re.compile(r"\$(?!\\\n)\$?")


class Unreadable(Exception):
    """The text is not bash, or is past a limit."""


class Budget:
    """Bounds the work on one line by counting, so that a busy machine does not change the answer."""

    def __init__(self) -> None:
        self.words: float = MAX_WORDS
        self.depth = 0

    def spend(self, words: float = 1) -> None:
        self.words -= words
        if self.words < 0:
            raise Unreadable(f"it has more than {MAX_WORDS:,} words")

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.spend()
        if self.depth >= MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} deep")
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1


class Scanner(ABC):
    def __init__(self, text: str, budget: Budget) -> None:
        self.text, self.budget = text, budget
        self.at = 0
        self.offset = 0
        """Where `text` starts in the whole line, while a part of that is read by itself."""
        self.plain = True
        self.background = False

    @abstractmethod
    def substitution(self, closer: str) -> None:
        """Read commands whose output the shell takes, up to and with `closer`. "" is the end of the text."""

    @abstractmethod
    def arithmetic(self) -> bool:
        """Read `((…))`, or stay in place if those turn out to be two parentheses around commands."""

    def sees(self, token: str | re.Pattern[str]) -> bool:
        if isinstance(token, str):
            return self.text.startswith(token, self.at)
        return bool(token.match(self.text, self.at))

    def take(self, token: str) -> bool:
        if found := self.text.startswith(token, self.at):
            self.at += len(token)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip_blanks(self) -> None:
        self.match(_BLANKS)

    def unexpected(self) -> Unreadable:
        if self.at >= len(self.text):
            return Unreadable("it ends in the middle of a command")
        if self.sees("'") or self.sees("`"):
            return Unreadable("a quote is not closed")
        return Unreadable(f"{self.text[self.at : self.at + 12]!r} is not expected where it stands")

    @contextmanager
    def reading(self, text: str, start: int) -> Iterator[None]:
        """Read a part that bash also reads by itself, such as what is in backquotes."""
        around = self.text, self.at, self.offset
        self.text, self.at, self.offset = text, 0, self.offset + start
        self.budget.spend(len(text) / 1000)
        yield
        self.text, self.at, self.offset = around

    def word(self, *, may_assign: bool = False) -> Word | None:
        """The word that starts here, if one does. Commands inside it are read on the way."""
        start = self.at
        expansions: dict[int, int] = {}
        if may_assign and self.match(_SUBSCRIPTED):
            self.enclosed("]")
        while self._word_part(start, expansions):
            self.budget.spend()
        if self.at == start:
            return None
        return Word.read(self.text[start : self.at], {begin - start: end - start for begin, end in expansions.items()})

    def _word_part(self, start: int, expansions: dict[int, int]) -> bool:
        if self.match(_BARE_TEXT):
            return True
        if self.take('"'):
            self._double_quoted(expansions)
            return True
        if self.at == start or not self.sees("("):
            return self._expansion(expansions)
        opening = self.at
        if ASSIGNMENT.fullmatch(self.text, start, opening):
            self._array()
        elif self.text[opening - 1] in "?*+@!":  # an extended glob
            self.at += 1
            self.enclosed(")")
        else:
            return False
        expansions[opening] = self.at
        self.plain = False
        return True

    def _array(self) -> None:
        self.at += 1
        with self.budget.deeper():
            while self.match(_SPACE_IN_ARRAY) and not self.take(")"):
                if not self.word():
                    raise self.unexpected()

    def _double_quoted(self, expansions: dict[int, int]) -> None:
        while not self.take('"'):
            self.budget.spend(0.2)
            if not (self.match(_QUOTED_TEXT) or self._expansion(expansions, in_quotes=True)):
                raise Unreadable("a quote is not closed")

    def _expansion(self, expansions: dict[int, int], *, in_quotes: bool = False) -> bool:
        start = self.at
        if self.take("$") and self.arithmetic():
            expansions[start] = self.at
            return True
        self.at = start
        if opening := self.match(_SUBSTITUTION):
            self.substitution(")" if opening[0].endswith("(") else "}")
        elif self.take("${"):
            self.enclosed("}")
        elif self.take("$["):
            self.enclosed("]")
        elif quoted := self.match(_BACKQUOTED):
            escape = r'\\([$`\\"])' if in_quotes else r"\\([$`\\])"
            with self.reading(re.sub(escape, r"\1", quoted[1]), start + 1):
                self.substitution("")
        else:
            return bool(self.match(_DOLLAR))
        expansions[start] = self.at
        self.plain = False
        return True

    def enclosed(self, closer: str) -> None:
        """Pass what is in `${…}`, a subscript or arithmetic, where operators and spaces are text."""
        with self.budget.deeper():
            while not self.take(closer):
                self.budget.spend(0.2)
                self._enclosed_part(closer)

    def _enclosed_part(self, closer: str) -> None:
        opener = {")": "(", "]": "["}.get(closer)
        if opener and self.take(opener):
            self.enclosed(closer)
        elif self.take('"'):
            self._double_quoted({})
        elif quoted := self.match(_SINGLE_QUOTED):  # here these quotes may not stop a substitution
            self.document(quoted[1], quoted.start(1))
        elif opener and (self.take("<") or self.take(">")):  # a comparison, even before a parenthesis
            return
        elif not (self.match(_ENCLOSED_TEXT) or self._expansion({}) or self.match(_BRACKET)):
            raise self.unexpected()

    def document(self, text: str, start: int) -> None:
        """Read the substitutions in a text in which quotes mean nothing, such as a here-document."""
        with self.reading(text, start):
            while self.match(_DOCUMENT_TEXT) and self.at < len(text):
                if not self._expansion({}):
                    raise self.unexpected()
