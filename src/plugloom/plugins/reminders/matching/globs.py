"""Globs, translated to RE2 so that no glob can backtrack."""

import re
import unicodedata

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TOKEN = re.compile(
    r"""\\(?P<escaped>.)
      | (?P<folders>(?<![^/{,])\*\*/)
      | (?P<star>\*+)
      | \[(?P<negated>[!^])?+(?P<members>\]?+(?:\\.|[^\]\\]){0,256}+)\]
      | .""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(r"(\\.|.)(?:-(\\.|.))?", re.DOTALL)


def literal(text: str) -> str:
    """An RE2 expression for exactly this text."""
    return "".join(char if char.isascii() and char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)


def translate(glob: str) -> str:
    """An RE2 expression that is found in just those texts that the glob matches whole.

    A bracket or brace that is never closed stands for itself.
    """
    parts: list[str] = []
    braces: list[list[int]] = []  # for each open brace: where it is in `parts`, then where its commas are
    for token in _TOKEN.finditer(unicodedata.normalize("NFC", glob)):
        if token[0] == "{":
            braces.append([len(parts)])
        elif token[0] == "," and braces:
            braces[-1].append(len(parts))
        elif token[0] == "}" and braces:
            start, *commas = braces.pop()
            for comma in commas:
                parts[comma] = "|"
            # With no comma there is no choice, and the braces may well be meant as text: `*${HOME}*`.
            parts[start] = "(?:" if commas else r"\{?"
            parts.append(")" if commas else r"\}?")
            continue
        parts.append(_part(token))
    # A search for `x` can skip ahead, where `^.*x.*$` has to step through every byte.
    head, parts = ("", parts[1:]) if parts[:1] == [".*"] else ("^", parts)
    tail, parts = ("", parts[:-1]) if parts[-1:] == [".*"] else ("$", parts)
    return f"(?s){head}{''.join(parts)}{tail}"


def _part(token: re.Match[str]) -> str:
    if token["escaped"]:
        return _character(token[0])
    if token["folders"]:
        return "(?:.*/)?"
    if token["star"]:
        return ".*"
    if token["members"]:
        ranges = ("-".join(map(_character, filter(None, ends))) for ends in _MEMBER.findall(token["members"]))
        return f"[{'^' if token['negated'] else ''}{''.join(ranges)}]"
    return "[^/]" if token[0] == "?" else _either_spelling(token[0])


def _either_spelling(character: str) -> str:
    """macOS may spell a file's é as e and an accent."""
    apart = unicodedata.normalize("NFD", character)
    return literal(character) if apart == character else f"(?:{literal(character)}|{literal(apart)})"


def _character(written: str) -> str:
    return literal(_ESCAPES.get(written[1], written[1]) if len(written) == 2 else written)
