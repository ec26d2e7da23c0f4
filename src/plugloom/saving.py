"""Save a file in one step, so that no reader or crash finds half of it, and tell when a file has been saved."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

Stamp = tuple[int, ...]


def save_file(
    path: Path, text: str, *, private: bool = False, durable: bool = True, last_check: Callable[[], None] | None = None
) -> None:
    """Replace a file's text in one step, or make the file. A symbolic link and the file's mode stay. Raises `OSError`.

    `private` keeps other users out of a new file. `durable` waits for the disk. `last_check` runs just before the
    file is replaced, and may raise to leave it as it is.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(text.encode(errors="backslashreplace"))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        elif private:
            draft.chmod(0o600)
        if last_check:
            last_check()
        draft.replace(path)


def stamp_of(path: str | Path) -> Stamp | None:
    """What differs after each save of a file, and after a change of its mode. None if there is no such file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_mode
