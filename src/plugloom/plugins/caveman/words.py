"""What the person can say in a prompt to end the mode or change its level, as caveman's own rules promise."""

import re

from .texts import LEVELS

_USUAL = ("stop caveman", "normal mode", "deactivate caveman", "disable caveman", "turn off caveman", "caveman off")
_PROMISE = re.compile(r"stop caveman|^\W*(off|stop|deactivate)\b|\boff( only)?( on)?:", re.IGNORECASE)
_QUOTED = re.compile(r'["“]([^"“”]{3,40})["”]')
_CLAUSE_END = re.compile(r"[.,;:!?\n]|\b(?:and|then)\b")
_POLITE = r"(?:(?:ok|okay|please|now|just|go|switch|back|return|to|can you|could you) )*"
_TRAILING = r"(?: (?:mode|talk|please|now|for now|again|thanks))*"


def end_the_mode(prompt: str, rules: str) -> bool:
    """Only a clause of its own counts: a question about Vim's normal mode is no order."""
    promised = [words for line in rules.splitlines() if _PROMISE.search(line) for words in _QUOTED.findall(line)]
    phrases = "|".join(re.escape(_plain(words)) for words in (*_USUAL, *promised))
    order = re.compile(f"{_POLITE}(?:{phrases}){_TRAILING}")
    return any(order.fullmatch(_plain(clause)) for clause in _CLAUSE_END.split(prompt.lower()))


def level_asked_for(prompt: str) -> str | None:
    """The level in `/caveman LEVEL`."""
    match prompt.lower().split()[:2]:
        case ["/caveman" | "$caveman", "wenyan"]:
            return "wenyan-full"
        case ["/caveman" | "$caveman", level] if level in LEVELS:
            return level
    return None


def _plain(words: str) -> str:
    return " ".join(words.lower().split()).strip("/$.\"'")
