"""Count a plugin's faults, and rest it when it has had too many."""

import time
from dataclasses import dataclass

STRIKES = 3
REST = 30.0
"""Seconds before a failing plugin gets another try."""


@dataclass
class Strikes:
    count: int = 0
    place: str = ""
    """The handler, view or callback that failed last."""
    summary: str = ""
    traceback: str = ""
    rests_until: float = 0

    @property
    def fault(self) -> str:
        """The latest, as one line."""
        return f"{self.place}: {self.summary}" if self.count else ""

    @property
    def out(self) -> bool:
        return self.count >= STRIKES

    @property
    def resting(self) -> bool:
        return time.monotonic() < self.rests_until

    def add(self, place: str, summary: str, traceback: str = "", *, pause: float = 0) -> None:
        self.count += 1
        self.place, self.summary, self.traceback = place, summary, traceback
        self.rests_until = time.monotonic() + (REST if self.out else pause)

    def clear(self) -> None:
        self.count, self.rests_until, self.traceback = 0, 0, ""
