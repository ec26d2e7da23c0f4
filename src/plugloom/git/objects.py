"""A git that stays, as starting one for each changed file would cost as much as the snapshot itself."""

import os
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from .process import HARMLESS, TIMEOUT, as_variables, clean_environment, start


class Objects:
    """Reads a repository's objects, for one thread at a time. Its git stays until `close`, or until we end."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder = folder
        self._env = clean_environment() | dict(env) | as_variables(HARMLESS | {"core.deltaBaseCacheLimit": "8m"})
        self._git: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> bytes | None:
        """None if the repository does not have it, or does not give it in time."""
        if self._git and (content := _object_from(self._git, name)) is not None:
            return content
        self.close()  # it may have died, or still be in a folder that a new clone has replaced
        self._git = start(self._folder, ("cat-file", "--batch"), self._env, stderr=subprocess.DEVNULL)
        return _object_from(self._git, name)

    def close(self) -> None:
        if self._git:
            with self._git:
                self._git.kill()
        self._git = None


def _object_from(reader: "subprocess.Popen[bytes]", name: str) -> bytes | None:
    assert reader.stdin and reader.stdout
    limit = threading.Timer(TIMEOUT, reader.kill)
    limit.start()
    try:
        os.write(reader.stdin.fileno(), f"{name}\n".encode())
        size = int(reader.stdout.readline().split()[2])
        content = reader.stdout.read(size + 1)  # with git's line break
    except (OSError, IndexError):  # git has ended, or has said "missing" in place of a kind and a size
        return None
    finally:
        limit.cancel()
    return content[:-1] if len(content) > size else None
