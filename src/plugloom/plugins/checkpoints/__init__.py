"""Keep what each agent changed, turn by turn, and take it back on request."""

from .plugin import Checkpoints

__all__ = ["Checkpoints"]
