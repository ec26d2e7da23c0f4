"""Tests on a piece of text. Texts are UTF-8 bytes, encoded once however many rules read them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import re2

from ..problems import RuleError, quote, suggest
from . import globs

RE2_OPTIONS = re2.Options()
RE2_OPTIONS.log_errors = False
RE2_OPTIONS.never_capture = True

LONGEST_PATTERN = 10_000
HEAVIEST_REGEX = 20_000
OPS = ("glob", "exact", "regex", "not_glob", "not_exact", "not_regex")

# RE2 reads \w, \d and \s as ASCII; the format's dialect means them in every script.
_CLASSES = {
    "w": r"\pL\pM\p{Nd}\p{Nl}\p{Pc}",
    "W": r"\pS\pZ\pC\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    "d": r"\p{Nd}",
    "D": r"\P{Nd}",
    "s": r"\s\v\x85\pZ",
}
REGEX_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\u\{?[0-9a-fA-F]{4}(?:[0-9a-fA-F]{0,2}\})?|\\.|\[:\^?\w+:\]|\[\^?\]?|.", re.S
)


class CutOff(Exception):
    """A test took too long, so its rule neither passes nor fails it."""


def encode(text: str) -> bytes:
    """RE2 refuses a string with a lone surrogate, but takes its bytes as one character."""
    return text.encode("utf-8", "surrogatepass")


@dataclass(frozen=True, slots=True)
class Matcher:
    """One test, such as "matches the glob *.toml"."""

    verb: str
    pattern: str
    search: Callable[[bytes], Any]
    expression: str | None = None
    """For the index: an RE2 expression that is found in every text that passes, negation aside."""
    negated: bool = False
    weight: int = 1
    """The most steps that it can take for one character of text."""

    def __call__(self, text: bytes) -> bool:
        return bool(self.search(text)) != self.negated

    def __invert__(self) -> "Matcher":
        return replace(self, negated=not self.negated)

    def __str__(self) -> str:
        return f"{'not ' if self.negated else ''}{self.verb} {quote(self.pattern)}"


def glob(pattern: str) -> Matcher:
    body = pattern.lstrip("!")
    matcher = _compile("match", body, globs.translate)
    return ~matcher if (len(pattern) - len(body)) % 2 else matcher


def exact(value: str) -> Matcher:
    return Matcher("equal", value, encode(value).__eq__, f"^{globs.literal(value[:100])}")


def contains(value: str) -> Matcher:
    """Found anywhere, in any case."""
    return _compile("contain", value, lambda text: f"(?i){globs.literal(text)}")


def regex(pattern: str) -> Matcher:
    matcher = _compile("match the regex", pattern, _in_every_script)
    with suppress(re2.error):  # Unicode's classes make a program far longer, and no slower
        matcher = replace(matcher, weight=re2.compile(encode(pattern), RE2_OPTIONS).programsize)
    if matcher.weight > HEAVIEST_REGEX:
        raise _refusal(pattern, "it is too large")
    return matcher


def named(op: str) -> Callable[[str], Matcher]:
    """What makes the matchers that a rules file calls `op`."""
    make = {"glob": glob, "exact": exact, "regex": regex}.get(op.removeprefix("not_"))
    if make is None:
        raise RuleError("InvalidOp", f"{quote(op)} is not an op", suggest(op, OPS))
    return (lambda pattern: ~make(pattern)) if op.startswith("not_") else make


def check_length(pattern: str) -> None:
    if len(pattern) > LONGEST_PATTERN:
        raise RuleError("InvalidPattern", f"a pattern holds at most {LONGEST_PATTERN:,} characters", "Split the rule.")


def _compile(verb: str, pattern: str, translate: Callable[[str], str]) -> Matcher:
    check_length(pattern)
    expression = translate(pattern)
    try:
        program = re2.compile(encode(expression), RE2_OPTIONS)
    except re2.error as error:
        raise _refusal(pattern, error.args[0].decode(errors="replace").partition(": ")[0]) from None
    return Matcher(verb, pattern, program.search, expression, weight=program.programsize)


def _refusal(pattern: str, cause: str) -> RuleError:
    if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
        cause = "look-around and back-references cannot be matched in linear time"
        fix = 'Say what must not match in a second condition (!=~, not_regex or "unless").'
    elif "too large" in cause or "repetition size" in cause:
        fix = "Use smaller repeat counts."
    elif pattern.startswith("*"):
        fix = "A regex says .* where a glob says *."
    else:
        fix = "Put a backslash before a character that is meant as text."
    return RuleError("InvalidPattern", f"cannot use {quote(pattern)}: {cause}", fix)


def _in_every_script(pattern: str) -> str:
    parts, in_class = [], False
    for token in REGEX_TOKEN.findall(pattern):
        letter = token[1] if token[0] == "\\" and len(token) == 2 else ""
        if in_class and letter in _CLASSES:
            token = _CLASSES[letter]
        elif not in_class and letter.lower() in _CLASSES:
            token = f"[{'^' if letter.isupper() else ''}{_CLASSES[letter.lower()]}]"
        elif token.startswith("\\u") and not letter:
            token = f"\\x{{{token[2:].strip('{}')}}}"
        elif token == "]" or (in_class and token in ("[]", "[^]")):
            in_class = False
        elif token in ("[", "[^", "[]", "[^]"):
            in_class = True
        parts.append(token)
    return "".join(parts)
