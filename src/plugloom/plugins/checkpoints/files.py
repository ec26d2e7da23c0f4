"""Read, merge and write a project's files, with their bytes, modes and links as they are."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plugloom import git

from .history import Side

LINK = stat.S_IFLNK | 0o777
_DRAFT = ".plugloom-undo"


class File(NamedTuple):
    content: bytes
    """For a link, its target."""
    mode: int

    @property
    def side(self) -> Side:
        return Side(hashlib.sha256(self.content).hexdigest(), self.mode)


class Conflict(Exception):
    """The message completes a sentence that begins with the file's name."""


def read(path: Path) -> File | None:
    """None if there is no file, as where a folder has taken its place, or a link its folder's."""
    if Path(os.path.realpath(path.parent)) != path.parent:
        return None
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return File(os.fsencode(os.readlink(path)), LINK)
        return File(path.read_bytes(), mode) if stat.S_ISREG(mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Conflict(f"cannot be read: {error.strerror}") from None


def carry_over(current: File | None, start: File | None, goal: File | None) -> File | None:
    """Do to `current` what leads from `start` to `goal`, and keep all else that has been done to it."""
    if current in (start, goal):
        return goal
    if current is None:
        raise Conflict("has been deleted or moved since")
    if start is None:
        raise Conflict("has been made anew since")
    if goal is None:
        raise Conflict("has been changed since, and deleting it would lose that")
    mode = goal.mode if current.mode == start.mode else current.mode
    if len({stat.S_IFMT(file.mode) for file in (current, start, goal)}) > 1:
        raise Conflict("has been changed since, and was or is a link")
    if current.content in (start.content, goal.content):
        return File(goal.content, mode)
    if start.content == goal.content:
        return File(current.content, mode)
    if current.mode == LINK:
        raise Conflict("has been pointed elsewhere since")
    return File(_merge(current.content, start.content, goal.content), mode)


def check_room(path: Path, planned: Mapping[Path, File | None]) -> None:
    """A file cannot come back where a folder with other files is, nor below another file."""

    def stays(other: Path) -> bool:
        return planned.get(other, True) is not None

    if path.is_dir() and not path.is_symlink():
        inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        if any(map(stays, inside)):
            raise Conflict("is now a folder with other files in it")
    if any((folder.is_file() or folder.is_symlink()) and stays(folder) for folder in path.parents):
        raise Conflict("cannot come back, as a file or a link has taken its folder's place")


def write_all(planned: Mapping[Path, File | None], root: Path) -> None:
    """Each file is replaced in one step, so a kill leaves none half written."""
    for path in [path for path, file in planned.items() if file is None]:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        _remove_empty_folders(path.parent, root)
    for path, file in planned.items():
        if file is not None:
            _write(path, file)


def _write(path: Path, file: File) -> None:
    if path.is_dir() and not path.is_symlink():
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(_DRAFT)  # always this name, so that the next try clears away what a kill has left
    draft.unlink(missing_ok=True)
    try:
        if file.mode == LINK:
            draft.symlink_to(os.fsdecode(file.content))
        else:
            draft.touch(0o600)
            draft.write_bytes(file.content)
            draft.chmod(stat.S_IMODE(file.mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_empty_folders(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while root in folder.parents:
            folder.rmdir()
            folder = folder.parent


def _merge(current: bytes, start: bytes, goal: bytes) -> bytes:
    texts = {"current": current, "start": start, "goal": goal}
    if any(b"\0" in text[:8000] for text in texts.values()):
        raise Conflict("has been changed since, and is no text that could be merged")
    with tempfile.TemporaryDirectory(prefix="plugloom-") as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text)
        try:
            return git.run(Path(folder), "merge-file", "--stdout", "--quiet", *texts)
        except git.GitError as error:
            if error.code is None or error.code > 127:
                raise
            raise Conflict("has been changed since, in or next to the same lines") from None
