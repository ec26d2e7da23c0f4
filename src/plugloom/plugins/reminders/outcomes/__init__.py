"""What a command line would do to the files as they are now. This runs git, so it belongs in a thread."""

from .losses import DISCARDING, LOOKED_INTO, discarded
from .removals import REMOVING, wiped
from .repository import CannotTell, Site
from .staging import STAGING, staged

__all__ = ["DISCARDING", "LOOKED_INTO", "REMOVING", "STAGING", "CannotTell", "Site", "discarded", "staged", "wiped"]
