"""Notes that need no model. They read events only, so they work on past transcripts too."""

from .findings import Wire
from .watch import Tripwires

__all__ = ["Tripwires", "Wire"]
