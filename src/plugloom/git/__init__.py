"""The one package that runs git. Every function blocks, and may be called from any thread."""

from .checkouts import Checkout, checkout_of, is_top
from .commands import run, run_as_person
from .objects import Objects
from .process import GitError

__all__ = ["Checkout", "GitError", "Objects", "checkout_of", "is_top", "run", "run_as_person"]
