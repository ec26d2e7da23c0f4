"""Notes that need no model. They read events only, so they work on past transcripts too."""

from .change import Change, of_call, of_files
from .findings import Wire
from .watch import Tripwires

__all__ = ["Change", "Tripwires", "Wire", "of_call", "of_files"]
