"""The expansions that a line settles by itself: braces, and the variables that it sets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, product

from plugloom.shell.scanner import ASSIGNMENT, Budget
from plugloom.shell.syntax import Command, Word

EXPANDED = "$"
"""Stands in `via` for an expansion."""
VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*+)|\{([A-Za-z_]\w*+)(?:\[[@*]\])?\})")
_BRACES = re.compile(r"(?<!\$)\{([^{},]*+(?:,[^{},]*+)++)\}")
_MOST_VALUES = 50
_LONGEST_VALUE = 2000


class Variables:
    """Which branch or round of a loop runs is not known, so a variable has all the values that it was given."""

    def __init__(self) -> None:
        self._values: dict[str, list[Word]] = {}
        self._budget = Budget()

    def assign(self, words: Iterable[Word]) -> None:
        for word in words:
            found = ASSIGNMENT.match(word.text)
            if not found:
                continue
            value = Word(word.text[found.end() :], word.literal)
            if value.text.startswith("(") and not value.literal:  # an array
                value = Word.read(value.text[1:-1])
            self._budget.spend()
            values = [_filled(value, choice) for choice in self._choices([value])] or [value]
            self._budget.spend(sum(len(each.text) for each in values) / 100)
            known = self._values.setdefault(found[1], [])
            known += [each for each in values if len(each.text) <= _LONGEST_VALUE]
            del known[:-_MOST_VALUES]

    def readings(self, command: Command) -> Iterator[Command]:
        """The command once for each choice of values. Nothing, if there is nothing to expand in it."""
        targets = [Word(each.target, each.operator.startswith("<<")) for each in command.redirects]
        folder = Word(command.folder, literal=False)
        for choice in self._choices([*command.words, *targets, folder]) or [{}]:
            words = tuple(part for word in command.words for part in self._expand(word, choice))
            if not words or (not choice and words == command.words):
                continue
            filled = zip(command.redirects, targets, strict=True)
            redirects = tuple(replace(each, target=_filled(target, choice).text) for each, target in filled)
            via = (*command.via, EXPANDED)
            yield replace(command, words=words, redirects=redirects, folder=_filled(folder, choice).text, via=via)

    def _choices(self, words: list[Word]) -> list[dict[str, Word]]:
        used = (found[1] or found[2] for word in words if not word.literal for found in VARIABLE.finditer(word.text))
        names = [name for name in dict.fromkeys(used) if self._values.get(name)]
        if not names:
            return []
        choices = islice(product(*(reversed(self._values[name]) for name in names)), _MOST_VALUES)
        return [dict(zip(names, values, strict=True)) for values in choices]

    def _expand(self, word: Word, choice: Mapping[str, Word]) -> Iterator[Word]:
        self._budget.spend(bool(choice) + len(word.text) / 1000)
        if word.literal:
            yield word
        elif not word.source.startswith('"') and (braces := _BRACES.search(word.text)):
            with self._budget.deeper():
                for option in braces[1].split(","):
                    text = word.text[: braces.start()] + option + word.text[braces.end() :]
                    yield from self._expand(Word(text, Word.read(text).literal), choice)
        else:
            filled = _filled(word, choice)
            self._budget.spend(len(filled.text) / 1000)
            is_split = filled != word and ('"' not in word.source or "[@]" in word.text) and "$(" not in filled.text
            yield from (Word(text, filled.literal) for text in (filled.text.split() if is_split else [filled.text]))


def _filled(word: Word, choice: Mapping[str, Word]) -> Word:
    if word.literal or not choice:
        return word
    text = VARIABLE.sub(lambda found: choice.get(found[1] or found[2], Word(found[0])).text, word.text)
    if text == word.text:
        return word
    return Word(text, not re.search(r"[$`*?\[]|^~", text))
