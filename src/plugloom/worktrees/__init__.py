"""Know what changed on disk, and who changed it. It reads a project's repository, and never writes to it."""

from .edit_tools import EditTools
from .tracker import Worktrees

__all__ = ["EditTools", "Worktrees"]
