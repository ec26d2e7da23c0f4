"""Read a CLI's settings, which may be missing, broken, or of any shape."""

import json
import os
import plistlib
import pwd
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, AnyStr
from xml.parsers.expat import ExpatError

from plugloom import git
from plugloom.model.jsonc import without_comments
from plugloom.saving import Stamp, stamp_of

PREFERENCES = Path("/Library/Managed Preferences")

Layers = dict[str, Mapping[str, Any]]
"""Settings by the file or flag that they come from, the weakest first."""


class Files:
    """Reads files that may be missing or broken, and remembers them, to tell when one has changed."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}
        self.unread: dict[str, str] = {}
        """For each file that is there and could not be made out, why not."""

    def changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self._stamps.items())

    def read(self, path: Path) -> bytes:
        self._stamps[str(path)] = stamp_of(path)
        try:
            return path.read_bytes() if path.is_file() else b""
        except OSError as error:
            self.unread[str(path)] = error.strerror or str(error)
            return b""

    def json(self, path: Path, *, comments: bool = False) -> Mapping[str, Any]:
        def load(content: bytes) -> object:
            text = content.decode("utf-8-sig")
            if comments:
                text = without_comments(text)
            return json.loads(text) if text.strip() else {}

        return self.parse(str(path), self.read(path), load)

    def layers(self, paths: Iterable[Path], *, comments: bool = False) -> Layers:
        return {str(path): self.json(path, comments=comments) for path in paths}

    def toml(self, path: Path) -> Mapping[str, Any]:
        return self.parse(str(path), self.read(path), lambda content: tomllib.loads(content.decode("utf-8-sig")))

    def plist(self, path: Path) -> Mapping[str, Any]:
        return self.parse(str(path), self.read(path), plistlib.loads)

    def parse(self, source: str, content: AnyStr, load: Callable[[AnyStr], object]) -> Mapping[str, Any]:
        """The object that `load` finds in a file or a flag, or an empty one."""
        try:
            return section(load(content)) if content else {}
        except UnicodeDecodeError as error:
            self.unread[source] = f"byte {error.start + 1} is not UTF-8"
        except (ValueError, RecursionError, ExpatError) as error:
            self.unread[source] = str(error)
        return {}

    def glob(self, folder: Path, pattern: str) -> list[Path]:
        self._stamps[str(folder)] = stamp_of(folder)
        return sorted(folder.glob(pattern)) if os.path.isdir(folder) else []


def system_folder(on_macos: str, on_linux: str) -> Path:
    """Where an administrator keeps a program's settings, given the folder's name on each system."""
    if sys.platform == "darwin":
        return Path("/Library/Application Support", on_macos)
    return Path("/etc", on_linux)


def managed_preferences(domain: str) -> list[Path]:
    """Where device management on macOS puts a program's settings: for the machine, then for this user."""
    user = pwd.getpwuid(os.getuid()).pw_name if os.path.isdir(PREFERENCES) else ""
    return list(dict.fromkeys(PREFERENCES / folder / f"{domain}.plist" for folder in ("", user)))


def git_root(cwd: Path) -> Path:
    """The top of the nearest repository or worktree that a folder is in, or else the folder itself."""
    return next(filter(git.is_top, (cwd, *cwd.parents)), cwd)


def section(data: object, *keys: str) -> Mapping[str, Any]:
    """The object at a path in JSON of any shape, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data if isinstance(data, Mapping) else {}


def items(data: object) -> list[Any]:
    if isinstance(data, list):
        return data
    return [data] if data else []


def strings(data: object) -> list[str]:
    return [item for item in items(data) if isinstance(item, str)]


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Objects are merged and lists are joined. Otherwise the last layer wins."""
    result: dict[str, Any] = {}
    for key, value in (pair for layer in layers for pair in layer.items()):
        earlier = result.get(key)
        if isinstance(earlier, Mapping) and isinstance(value, Mapping):
            result[key] = merged(earlier, value)
        elif isinstance(earlier, list) and isinstance(value, list):
            result[key] = earlier + value
        else:
            result[key] = value
    return result
