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
    keeps_nothing: str | None = None
    """Set if no copies of files may be kept."""

    def forbids(self, card: str, *, sends_conversation: bool, keeps_files: bool = False) -> str | None:
        """Why a card is unavailable, if it is."""
        if reason := self.off.get(card) or self.off.get("*"):
            return reason
        if sends_conversation and self.private:
            return self.private
        return self.keeps_nothing if keeps_files else None
