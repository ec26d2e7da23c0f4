"""Read a CLI's settings, which may be missing, broken, or of any shape."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from plugloom.model.jsonc import without_comments

T = TypeVar("T")


class Files:
    """Reads files that may be missing or broken, and remembers them, to tell when one has changed."""

    def __init__(self) -> None:
        self._stamps: dict[str, tuple[int, int, int] | None] = {}

    def changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def read(self, path: Path) -> bytes:
        self._stamps[str(path)] = _stamp(str(path))
        try:
            return path.read_bytes() if path.is_file() else b""
        except (OSError, ValueError):
            return b""

    def json(self, path: Path, *, comments: bool = False) -> Mapping[str, Any]:
        try:
            content = self.read(path)
            return section(json.loads(without_comments(content.decode("utf-8-sig")) if comments else content))
        except (ValueError, RecursionError):
            return {}

    def toml(self, path: Path) -> Mapping[str, Any]:
        try:
            return tomllib.loads(self.read(path).decode("utf-8-sig"))
        except (ValueError, RecursionError):
            return {}

    def glob(self, folder: Path, pattern: str) -> list[Path]:
        self._stamps[str(folder)] = _stamp(str(folder))
        return sorted(folder.glob(pattern)) if os.path.isdir(folder) else []


class Fresh(Generic[T]):
    """What `read` makes of some files, made again when one of them changes."""

    def __init__(self, read: Callable[[Files], T]) -> None:
        self._read = read
        self._made: tuple[Files, T] | None = None

    def __call__(self) -> T:
        if self._made is None or self._made[0].changed():
            self._made = (files := Files(), self._read(files))
        return self._made[1]


def git_roots(cwd: Path) -> Iterator[Path]:
    """The top of each repository or worktree that a folder is in, the nearest first."""
    return (folder for folder in (cwd, *cwd.parents) if os.path.exists(folder / ".git"))


def section(data: object, *keys: str) -> Mapping[str, Any]:
    """The object at a path in JSON of any shape, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data if isinstance(data, Mapping) else {}


def items(data: object) -> list[Any]:
    return data if isinstance(data, list) else [data] if data else []


def strings(data: object) -> list[str]:
    return [item for item in items(data) if isinstance(item, str)]


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Objects are merged and lists are joined. Otherwise the last layer wins."""
    result: dict[str, Any] = {}
    for key, value in (pair for layer in layers for pair in layer.items()):
        earlier = result.get(key)
        if isinstance(earlier, Mapping) and isinstance(value, Mapping):
            result[key] = merged(earlier, value)
        else:
            result[key] = earlier + value if isinstance(earlier, list) and isinstance(value, list) else value
    return result


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
