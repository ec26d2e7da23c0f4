"""The files that a command line would stage or commit."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from plugloom import shell
from plugloom.shell import Command, Invocation

from .repository import CannotTell, Repository, Site, commands, operands

STAGING = ("git add", "git stage", "git commit")
"""The commands that `staged` looks into."""


def staged(line: str, site: Site | None) -> list[str]:
    """Those that it names, and those that git would pick, as for `git add -A`. Paths are absolute where known."""
    named: list[str] = []
    indexes: dict[Path, _Index] = {}
    for command in commands(line):
        call = Invocation.of(command)
        if call.program != "git" or not call.operands or call.dry_run:
            continue
        if call.operands[0] in ("add", "stage"):
            named += (word for word in call.operands[1:] if not word.startswith(":"))
        if site and call.operands[0] in ("add", "stage", "commit", "reset", "restore", "rm"):
            try:
                repository = Repository.of(command, site)
                top = repository.top()
                if top not in indexes:
                    indexes[top] = _Index(Repository(top, site), shell.changes(line, site.cwd))
                indexes[top].play(command, repository.folder)
            except CannotTell:
                continue  # to refuse every commit where git cannot say would be worse than to go by the names
    found = sorted(str(path) for index in indexes.values() for path in index.added | index.committed)
    return [*found, *(name for name in named if not any(path.endswith(f"/{name}") for path in found))]


class _Index:
    """Plays the line's git commands on a copy of the list of staged files."""

    def __init__(self, repository: Repository, changes: Iterable[shell.Change]) -> None:
        top, dirty = repository.folder, repository.dirty(untracked="all")
        self.staged = {top / file.name for file in dirty if file.staged in "AMT"}
        self.edited = {top / file.name for file in dirty if file.unstaged}
        self.untracked = {top / file.name for file in dirty if file.untracked}
        self.added: set[Path] = set()
        self.committed: set[Path] = set()
        self._repository = repository
        for change in changes:
            self._take(change)

    def play(self, command: Command, folder: Path) -> None:
        call = Invocation.of(command)
        verb, options = call.operands[0], call.options
        try:
            pathspecs = [os.path.realpath(folder / word) for word in operands(command) if not word.startswith(":")]
        except CannotTell:
            pathspecs = []
        if verb in ("add", "stage"):
            candidates = self.edited | (set() if "-u" in options else self.untracked | self._forced(call, pathspecs))
            picked = _among(candidates, pathspecs) if pathspecs else candidates
            self.added |= picked - _among(picked, _excluded(call, folder))
        elif verb == "commit":
            by_name = _among(self.edited, pathspecs)
            self.committed |= self.staged | self.added | (self.edited if "-a" in options else by_name)
        elif verb != "restore" or "-S" in options:
            pathspecs = [path for path in pathspecs if path != os.path.realpath(folder / "HEAD")]
            is_all = verb == "reset" and not pathspecs and "--soft" not in options
            gone = self.staged | self.added if is_all else _among(self.staged | self.added, pathspecs)
            self.staged, self.added = self.staged - gone, self.added - gone

    def _forced(self, call: Invocation, pathspecs: list[str]) -> set[Path]:
        """The ignored files that `git add -f` takes too."""
        if "-f" not in call.options:
            return set()
        return {self._repository.folder / name for name in self._repository.names("ls-files", "-o", "--", *pathspecs)}

    def _take(self, change: shell.Change) -> None:
        """What the line itself writes is not on disk yet."""
        path = Path(os.path.realpath(change.path))
        if change.how == "delete":
            self.untracked -= _among(self.untracked, [str(path)])
        elif path.name == ".gitignore" and change.text:
            patterns = [line.strip("/ ") for line in change.text.splitlines()]
            self.untracked = {file for file in self.untracked if not _is_ignored(file, path.parent, patterns)}
        elif path.is_relative_to(self._repository.folder) and not path.exists() and not self._ignores(path):
            self.untracked.add(path)

    def _ignores(self, path: Path) -> bool:
        try:
            return bool(self._repository.ask("check-ignore", "--", str(path)))
        except CannotTell:  # it fails when the file is not ignored
            return False


def _among(files: set[Path], pathspecs: Iterable[str]) -> set[Path]:
    return {file for spec in pathspecs for file in files if file.is_relative_to(spec) or fnmatchcase(str(file), spec)}


def _excluded(call: Invocation, folder: Path) -> list[str]:
    """What pathspecs such as `:!.env` leave out."""
    marks = (":!", ":^", ":(exclude)")
    names = (word.removeprefix(mark) for word in call.operands for mark in marks if word.startswith(mark))
    return [os.path.realpath(folder / name) for name in names]


def _is_ignored(file: Path, folder: Path, patterns: list[str]) -> bool:
    if not file.is_relative_to(folder):
        return False
    names = (*file.relative_to(folder).parts, str(file.relative_to(folder)))
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
