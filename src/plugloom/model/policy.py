"""What the person or an administrator has ruled out."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Policy:
    """The policy files, taken together. Each value is the reason, as a sentence that names the file."""

    off: Mapping[str, str] = field(default_factory=dict)
    """Cards that are switched off, by name. `*` stands for every card."""
    private: str | None = None
    """Set if no plugin may send the conversation to a model."""
    local_only: str | None = None
    """Set if a plugin may send the conversation only to providers on this machine."""

    def forbids(self, card: str, *, sends_conversation: bool) -> str | None:
        """Why a card is unavailable, if it is."""
        return self.off.get(card) or self.off.get("*") or (self.private if sends_conversation else None)
