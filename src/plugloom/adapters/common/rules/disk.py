"""Paths and path patterns, with links followed. As on macOS, neither case nor the spelling of an accent counts."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?\[]")


def folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()


class Disk:
    """The disk as it is for one call. It remembers what it finds, as a script may hold thousands of names."""

    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        """Where a relative pattern starts."""
        self.names, self.matcher = cache(self._names), cache(self._matcher)
        self._real_folder = cache(os.path.realpath)

    def _names(self, path: str) -> frozenset[str]:
        """A rule covers a link by its own name and by its target's."""
        folder, name = os.path.split(path)
        target = os.path.join(self._real_folder(folder), name)
        if os.path.islink(target):
            target = os.path.realpath(target)
        return frozenset(folded(os.path.normpath(one)) for one in (path, target))

    def _matcher(self, pattern: str) -> re.Pattern[str]:
        globs = {folded(glob) for one in _alternatives(pattern) for glob in self._globs(one)}
        return re.compile("|".join(map(fnmatch.translate, sorted(globs))))

    def _globs(self, pattern: str) -> Iterator[str]:
        """A folder stands for its content, a relative pattern is tried at every depth, and `*` crosses folders."""
        pattern = pattern.removesuffix("/**").rstrip("/").replace("**/", "*") or "/*"
        anywhere = pattern
        if not pattern.startswith("/"):
            anywhere = "*/" + re.sub(r"^(\.\.?(/|$))+", "", pattern)
        for glob in (anywhere.rstrip("/"), self._through_links(pattern)):
            yield from (glob, f"{glob}/*")

    def _through_links(self, pattern: str) -> str:
        """The pattern with the links followed that its fixed part names."""
        parts = Path(pattern).parts
        fixed = list(takewhile(lambda part: part.isprintable() and not _WILDCARD.search(part), parts))
        folder = os.path.realpath(self.cwd.joinpath(*fixed))
        return os.path.join(_WILDCARD.sub(r"[\g<0>]", folder), *parts[len(fixed) :])


def _alternatives(pattern: str) -> list[str]:
    """`*.{key,pem}` as two patterns. A group of the form `@(a|b)` could be any name."""
    if found := _BRACES.search(pattern):
        before, after = pattern[: found.start()], pattern[found.end() :]
        return [one for choice in found[1].split(",") for one in _alternatives(before + choice + after)]
    return [re.sub(r"[@!+*?]\([^)]*\)", "*", pattern)]
