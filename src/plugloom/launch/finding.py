"""Find a CLI's real program: past a script of its name that calls plugloom, and where its installer puts it."""

import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence

TRIED = "PLUGLOOM_TRIED"
"""The shell scripts that this launch has run for the CLI. One that leads back to plugloom is not run again."""

_IN_HOME = (".{name}/local", ".{name}/bin", ".local/bin", ".npm-global/bin", ".bun/bin", ".volta/bin")
_SHELL = re.compile(rb"#!.*\b(ba|da|z|k|fi)?sh\b")


class Finder:
    def __init__(
        self, name: str, args: Sequence[str], env: Mapping[str, str], cwd: str, group: int, *, known: bool = True
    ) -> None:
        """`group` is the launcher's process group. A program that is no `known` CLI is found as a shell finds it."""
        self.name = name
        self._env, self._cwd, self._group, self._known = env, cwd, group, known
        call, *tried = env.get(TRIED, "").split(os.pathsep)
        called_back = call == self._call([]) or any(call == self._call([arg]) for arg in args)
        self.tried = tried if called_back else []
        """If there are any, another launcher has run them, and the arguments are prepared already."""

    def find(self) -> str | None:
        return next((path for path in self._candidates() if _runs(path) and not self._leads_back(path)), None)

    def obstacle(self) -> str | None:
        """What is wrong with the files of that name, when none will do."""
        for path in self._candidates():
            if _runs(path):
                return f"{path} calls plugloom, and there is no other `{self.name}` on PATH."
            if os.path.isfile(path):
                return f"{path} is not executable."
            if os.path.islink(path) and not os.path.exists(path):
                return f"{path} is a link to nothing."
        return None

    def variables(self, program: str, args: Sequence[str]) -> dict[str, str]:
        """What lets the next launcher see that `program`, run with `args`, has called it."""
        if not (self._known and _SHELL.match(script_start(program))):
            return {}
        return {TRIED: os.pathsep.join([self._call(args[:1]), *self.tried, program])}

    def _call(self, args: Sequence[str]) -> str:
        """It tells a script that passes its arguments on from a CLI that starts another agent later."""
        call = (os.path.basename(self.name), self._group, *args)
        return f"{zlib.crc32(ascii(call).encode()):x}"

    def _candidates(self) -> Iterator[str]:
        if "/" in self.name:
            yield os.path.join(self._cwd, self.name)
            return
        for folder in os.get_exec_path(self._env):
            yield os.path.join(self._cwd, folder, self.name)
        if self._known and (home := self._env.get("HOME")):
            for folder in _IN_HOME:
                yield os.path.join(home, folder.format(name=self.name), self.name)

    def _leads_back(self, path: str) -> bool:
        calls_us = rb"^[^#\n]*\bplugloom[\"', \t]+(run|%s)\b" % re.escape(os.fsencode(self.name))
        return self._known and (path in self.tried or bool(re.search(calls_us, script_start(path), re.MULTILINE)))


def _runs(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def script_start(path: str) -> bytes:
    """The start of a script, or nothing for any other program."""
    try:
        with open(path, "rb") as file:
            head = file.read(4096)
    except OSError:
        return b""
    return b"" if b"\0" in head else head
