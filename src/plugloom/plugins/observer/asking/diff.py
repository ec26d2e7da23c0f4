"""The changes that no look has seen, as a diff for the model."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from plugloom import clean, mask_secrets

from ..tripwires import Change
from .transcript import BYTES_PER_TOKEN

_MOST_FILES = 40
_LONGEST_FILE = 100_000
_MOST_TOKENS = 6000
_WITHHELD = re.compile(r"(^|/)\.env|\.(env|pem|key|lock|sum)$|-lock\.|credentials|secrets?\.")


@dataclass
class Unseen:
    texts: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each file as the last look left it, and as it is now."""

    def add(self, change: Change) -> None:
        old, new = change.old.text, change.new.text
        if change.path in self.texts:
            first, latest = self.texts.pop(change.path)
            old, new = (first, new) if change.is_whole else (f"{first}\n{old}", f"{latest}\n{new}")
        if old != new and len(self.texts) < _MOST_FILES:
            is_shown = len(old) + len(new) <= 2 * _LONGEST_FILE and not _WITHHELD.search(change.path)
            self.texts[change.path] = (old, new) if is_shown else ("", "")

    def diffs(self) -> list[str]:
        """One for each file. Secrets are masked first, as a diff may show only the middle of one."""
        diffs = []
        for path, texts in self.texts.items():
            old, new = (mask_secrets(clean(text)).splitlines() for text in texts)
            hunks = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
            diffs.append("\n".join([f"file {clean(path)}", *(hunks or ["[… left out …]"])]))
        return diffs


def fit(diffs: Sequence[str], tokens: int) -> str:
    """Short diffs are given whole, and the long ones share the rest of the room."""
    room = min(tokens, _MOST_TOKENS) * BYTES_PER_TOKEN
    fitted = []
    for place, diff in enumerate(sorted(diffs, key=len)):
        share, content = room // (len(diffs) - place), diff.encode()
        fitted.append(diff if len(content) <= share else content[:share].decode(errors="ignore") + "\n[… left out …]")
        room -= min(len(content), share)
    return "\n".join(fitted).replace("</diff", "<\\/diff")
