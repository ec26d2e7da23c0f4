"""Speak less to a person who is not listening."""

from dataclasses import dataclass

from .options import ObserverOptions


@dataclass
class Backoff:
    ignored: int = 0
    """Notes typed past in a row."""
    skips: int = 0
    """Chances to speak that are still to be let go."""

    def typed_past(self, options: ObserverOptions) -> None:
        self.ignored += 1
        excess = self.ignored - options.backoff_after
        self.skips = min(options.backoff_max, 2 ** min(excess - 1, 30)) if excess > 0 else 0

    def answered(self) -> None:
        self.ignored = self.skips = 0

    def skip(self) -> bool:
        """Whether to let this chance go. It is then used up."""
        if self.skips <= 0:
            return False
        self.skips -= 1
        return True
