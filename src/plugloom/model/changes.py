"""What happened to a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class FileVersion:
    """A file at one moment."""

    id: str
    """The same for the same bytes."""
    mode: int
    """Its type and permissions, as `os.lstat` gives them."""
    read: Callable[[], bytes | None] = field(compare=False, repr=False)
    """Gives its bytes, or a link's target, for ten minutes after the event. None if it was too large to keep."""

    def text(self) -> str | None:
        """None if it is binary, or was not kept."""
        content = self.read()
        if content is None or b"\0" in content[:8000]:
            return None
        return content.decode("utf-8-sig", errors="replace")


@dataclass(frozen=True, slots=True)
class FileChange:
    """One file, before and after."""

    path: Path
    """Absolute."""
    old: FileVersion | None
    """None if it was added."""
    new: FileVersion | None
    """None if it was deleted."""
    old_path: Path | None = None
    """Where it was, if it was renamed and nothing else."""
    was_committed: bool = False
    """Before this change, the file was as in the last commit."""

    @property
    def kind(self) -> Literal["added", "changed", "deleted", "renamed"]:
        """What happened to it."""
        if self.old_path is not None:
            return "renamed"
        if self.old is None:
            return "added"
        return "deleted" if self.new is None else "changed"

    def before(self) -> str | None:
        """Its text before. None if there was no file, or no text."""
        return self.old.text() if self.old else None

    def after(self) -> str | None:
        """Its text after. None if there is no file, or no text."""
        return self.new.text() if self.new else None
