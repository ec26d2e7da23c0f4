"""Save a file in one step, so that no reader or crash finds half of it, and tell when a file has been saved."""

import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    inode: int
    size: int
    written_ns: int
    changed_ns: int
    mode: int

    @property
    def changed_by(self) -> float:
        """The latest time at which it may have changed. File systems round that down, some to whole seconds.

        Until then, the file can change again under the same stamp.
        """
        is_rounded = self.changed_ns % 10**9 == 0
        return self.changed_ns / 1e9 + (2 if is_rounded else 0.02)


def save_file(
    path: Path, text: str, *, private: bool = False, durable: bool = True, last_check: Callable[[], None] | None = None
) -> None:
    """Replace a file's text in one step, or make the file. A symbolic link and the file's mode stay. Raises `OSError`.

    `private` keeps other users out of a new file. `durable` waits for the disk. `last_check` runs just before the
    file is replaced, and may raise to leave it as it is.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    draft = path.with_name(f".saving-{secrets.token_hex(8)}")
    is_new = not path.exists()
    mode = 0o666 if is_new and not private else 0o600
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode(errors="backslashreplace"))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if not is_new:
            shutil.copymode(path, draft)
        if last_check:
            last_check()
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def stamp_of(path: str | Path, *, follow_links: bool = True) -> Stamp | None:
    """What differs after each save of a file, and after a change of its mode. None if there is no such file."""
    try:
        found = os.stat(path, follow_symlinks=follow_links)
    except (OSError, ValueError):
        return None
    return Stamp(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_mode)
