"""Questions to git about the repository that a command works in. None of them changes anything."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from plugloom import git, shell

SECONDS = 5.0
"""For all the questions about one command line."""


class CannotTell(Exception):
    """What the command would do is not known, so a rule takes it for the worst."""


@dataclass(frozen=True)
class Site:
    """Where a command line runs."""

    cwd: Path
    root: Path
    """The top of the agent's worktree."""

    @property
    def seconds_left(self) -> float:
        return max(0.01, self._until - time.monotonic())

    @cached_property
    def _until(self) -> float:
        """The time runs from the first question."""
        return time.monotonic() + SECONDS


class Dirty(NamedTuple):
    """A file as `git status --short` has it."""

    staged: str
    worktree: str
    name: str
    """From the top of the repository."""

    @property
    def untracked(self) -> bool:
        return self.staged == "?"

    @property
    def unstaged(self) -> bool:
        """It has edits that only the file holds. One that is deleted holds none, and a conflict can be made again."""
        return self.worktree in "MT" or self.staged + self.worktree == " A"

    @property
    def uncommitted(self) -> bool:
        return self.unstaged or self.staged in "MTARCU"


@dataclass(frozen=True)
class Repository:
    folder: Path
    site: Site

    @classmethod
    def of(cls, command: shell.Command, site: Site) -> "Repository":
        """Where a `git` command works, after the line's `cd`s and its own `-C`."""
        elsewhere = ("--git-dir", "--work-tree", "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=")
        if command.remote or any(word.startswith(elsewhere) for word in (*command.argv, *command.env)):
            raise CannotTell("it works on another repository")
        folder = shell.paths(command, ".", site.cwd)[0]
        for option, value in pairwise(_before_subcommand(command)):
            if option == "-C":
                folder = shell.paths(shell.Command(command.words), value, folder)[0]
        return cls(folder, site)

    def ask(self, *args: str) -> str:
        try:
            return os.fsdecode(git.run(self.folder, *args, timeout=self.site.seconds_left))
        except git.GitError as error:
            raise CannotTell(str(error)) from None

    def names(self, *args: str) -> list[str]:
        """The files that a command lists."""
        return [name for name in self.ask(args[0], "-z", *args[1:]).split("\0") if name]

    def top(self) -> Path:
        return Path(self.ask("rev-parse", "--show-toplevel").removesuffix("\n"))

    def dirty(self, pathspecs: Sequence[str] = (), *, untracked: str = "no") -> list[Dirty]:
        entries = self.names("status", "--porcelain", "--no-renames", f"-u{untracked}", "--", *pathspecs)
        return [Dirty(entry[0], entry[1], entry[3:]) for entry in entries]

    def unsaved(self, pathspecs: Sequence[str] = ()) -> list[str]:
        """The files that are untracked, or differ from the last commit."""
        return [file.name for file in self.dirty(pathspecs, untracked="normal") if file.uncommitted or file.untracked]

    def branch(self) -> str:
        """The one that is checked out, or ""."""
        return self.ask("branch", "--show-current").strip()

    def stashes(self) -> list[str]:
        return self.ask("stash", "list", "--format=%gd").split()

    def is_commit(self, name: str) -> bool:
        return bool(self.ask("rev-list", "--ignore-missing", "-1", "--end-of-options", name, "--"))

    def commits_only_on(self, branches: Sequence[str], kept: Sequence[str] = ()) -> list[str]:
        """The commits that nothing would lead to without these branches, by their subjects."""
        tips = [f"refs/heads/{branch}" for branch in branches]
        others = [*(f"--exclude={branch}" for branch in branches), "--branches", "--remotes", "--tags"]
        found = self.ask("log", "--ignore-missing", "-20", "--format=%s", *tips, "--not", *others, *kept, "--")
        return [f"the commit {subject!r}" for subject in found.splitlines()]


def commands(line: str) -> Iterator[shell.Command]:
    """The line's commands. Of one whose variables the line itself settles, only the settled readings."""
    found = shell.parse(line).commands
    for command, following in zip(found, (*found[1:], None), strict=False):
        if not (following and following.via == (*command.via, "$") and following.span == command.span):
            yield command


def operands(command: shell.Command) -> list[str]:
    """The operands after git's subcommand. Raises CannotTell if the shell or `xargs` has yet to settle them."""
    found = list(shell.Invocation.of(command).operands[1:])
    from_elsewhere = {"xargs", "find"} & set(command.via) or "--pathspec-from-file" in " ".join(command.argv)
    if from_elsewhere or any("$" in word or "`" in word for word in found):
        raise CannotTell("its arguments are settled only as it runs")
    return [os.path.expanduser(word) for word in found]


def _before_subcommand(command: shell.Command) -> Sequence[str]:
    subcommand = shell.Invocation.of(command).operands[0]
    places = (at for at, word in enumerate(command.argv) if word == subcommand and command.argv[at - 1] != "-C")
    return command.argv[: next(places, 0)]
