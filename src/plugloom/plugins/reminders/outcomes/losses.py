"""The work that a command line would throw away for good."""

import os
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

from plugloom import git
from plugloom.shell import Command, Invocation

from .removals import REMOVING, SHOWING, removed
from .repository import CannotTell, Dirty, Repository, Site, commands, operands

_GIT = (
    *("git reset --hard", "git reset --merge", "git reset --keep", "git restore", "git checkout", "git clean -f"),
    *("git switch -f", "git switch -C", "git rm -f", "git stash drop", "git stash clear", "git branch -f"),
    *("git worktree remove -f", "git submodule deinit -f", "git submodule update -f"),
    *("git checkout-index -f", "git read-tree --reset -u", "git update-ref"),
)
DISCARDING = (*_GIT, "rm -r", "find -delete")
"""The commands that are made to discard."""
LOOKED_INTO = (*_GIT, *REMOVING, *SHOWING)
_DISCARDING = [Invocation.parse(pattern) for pattern in _GIT]
_CHECKING_OUT = [Invocation.parse(pattern) for pattern in ("git clone", "git worktree add")]
_SUBMODULE_MODE = "160000"


def discarded(line: str, site: Site | None) -> list[str]:
    """The uncommitted files, stashes and commits that the line would discard. Raises CannotTell."""
    lost: list[str] = []
    earlier: list[Command] = []
    for command in commands(line):
        call = Invocation.of(command)
        if any(pattern.covers(call) for pattern in _DISCARDING) and not _is_harmless(call):
            lost += _discarded_by(command, earlier, site)
        if call.program == "git" and call.operands:
            earlier.append(command)
    if site:
        lost += removed(line, site)
    return list(dict.fromkeys(lost))


def _discarded_by(command: Command, earlier: Sequence[Command], site: Site | None) -> list[str]:
    try:
        if site is None:
            raise CannotTell
        return _Git(command, earlier, site).losses()
    except CannotTell:
        if _may_only_switch(command):
            return []
        raise


def _may_only_switch(command: Command) -> bool:
    """`git checkout NAME` is far more often a branch than a file, and a switch keeps every edit."""
    call = Invocation.of(command)
    is_forced = "-f" in call.options or "--" in command.argv or "." in call.operands
    is_forced |= "xargs" in command.via
    return call.operands[0] == "checkout" and len(call.operands) <= 2 and not is_forced


def _is_harmless(call: Invocation) -> bool:
    only_unstages = call.operands[0] == "restore" and "-S" in call.options and "-W" not in call.options
    only_branches = call.operands[0] == "checkout" and "-f" not in call.options and "-b" in call.options
    only_exports = call.operands[0] == "checkout-index" and "--prefix" in call.options
    return call.dry_run or only_unstages or only_branches or only_exports


class _Git:
    """One git command that can discard work, after the `earlier` git commands of its line."""

    def __init__(self, command: Command, earlier: Sequence[Command], site: Site) -> None:
        self.command, self.call = command, Invocation.of(command)
        self.repository = Repository.of(command, site)
        self.earlier = [Invocation.of(each) for each in earlier if self._is_here(each)]
        self._follows_checkout = any(making.covers(Invocation.of(each)) for each in earlier for making in _CHECKING_OUT)

    def losses(self) -> list[str]:
        if self._follows_checkout and "$" not in str(self.repository.folder) and not self.repository.folder.exists():
            return []  # the line makes this checkout itself
        judges: dict[str, Callable[[], list[str]]] = {
            "reset": self._reset,
            "restore": self._restore,
            "checkout": self._checkout,
            "switch": self._switch,
            "rm": self._rm,
            "clean": self._clean,
            "stash": self._stash,
            "branch": self._branch,
            "worktree": self._worktree,
            "submodule": self._submodule,
            "checkout-index": lambda: self._unstaged(self._pathspecs()),
            "read-tree": self._uncommitted,
            "update-ref": self._update_ref,
        }
        return judges[self.call.operands[0]]()

    def _is_here(self, command: Command) -> bool:
        try:
            return Repository.of(command, self.repository.site) == self.repository
        except CannotTell:
            return False

    def _stashing(self) -> Invocation | None:
        """The line's own `git stash` of everything, unless the line has brought that back since."""
        stashes = [call for call in self.earlier if call.operands[0] == "stash"]
        changing = [call for call in stashes if call.operands[1:2] not in (("list",), ("show",))]
        if not changing or changing[-1].options & {"-k", "--keep-index", "-p", "--patch", "-S", "--staged"}:
            return None
        rest = changing[-1].operands[1:]
        return changing[-1] if rest in ((), ("push",)) or rest[0] == "save" else None

    def _pathspecs(self) -> list[str]:
        """Paths that are settled only as the command runs may be any."""
        try:
            return operands(self.command)
        except CannotTell:
            return [":/"]

    def _dirty(self, pathspecs: Sequence[str] = ()) -> list[Dirty]:
        return [] if self._stashing() else self.repository.dirty(pathspecs)

    def _uncommitted(self, pathspecs: Sequence[str] = ()) -> list[str]:
        return [file.name for file in self._dirty(pathspecs) if file.uncommitted]

    def _unstaged(self, pathspecs: Sequence[str]) -> list[str]:
        return [file.name for file in self._dirty(pathspecs) if file.unstaged]

    def _reset(self) -> list[str]:
        lost = []
        if "--hard" in self.call.options:
            lost = self._uncommitted()
        elif "--merge" in self.call.options and not self._is_merging():  # what a merge has staged can be made again
            lost = [file.name for file in self._dirty() if file.uncommitted and not file.unstaged]
        if (target := operands(self.command)[:1]) and (branch := self.repository.branch()):
            lost += self.repository.commits_only_on([branch], target)
        return lost

    def _is_merging(self) -> bool:
        return self.repository.is_commit("MERGE_HEAD") or bool(self.repository.names("ls-files", "--unmerged"))

    def _rm(self) -> list[str]:
        if "--cached" in self.call.options:
            return []
        return self._uncommitted(self._pathspecs())

    def _submodule(self) -> list[str]:
        lost: list[str] = []
        for entry in self.repository.names("ls-files", "--stage", "--", *self._pathspecs()[1:]):
            name = entry.partition("\t")[2]
            if entry.startswith(_SUBMODULE_MODE) and git.is_top(self.repository.folder / name):
                inner = Repository(self.repository.folder / name, self.repository.site)
                lost += (f"{name}/{file.name}" for file in inner.dirty() if file.uncommitted)
        return lost

    def _update_ref(self) -> list[str]:
        words = operands(self.command)
        if not words:
            raise CannotTell("it reads its orders as it runs")
        ref, current = words[0], self.repository.branch()
        if ref == "refs/stash" and "-d" in self.call.options:
            return self.repository.stashes()
        branch = current if ref == "HEAD" else ref.removeprefix("refs/heads/")
        if "-d" in self.call.options:
            return self.repository.commits_only_on([branch])
        if branch == current:  # the files stay, as with `git reset --soft`
            return []
        return self.repository.commits_only_on([branch], words[1:2])

    def _restore(self) -> list[str]:
        judge = self._uncommitted if "-S" in self.call.options else self._unstaged
        return judge(self._pathspecs())

    def _branch(self) -> list[str]:
        words = operands(self.command)
        if "-d" in self.call.options:
            return self.repository.commits_only_on(words)
        if self.call.options & {"-m", "--move", "-c", "--copy"}:  # the last name is the one that is overwritten
            return self.repository.commits_only_on(words[-1:], words[:-1] or ["HEAD"])
        return self.repository.commits_only_on(words[:1], words[1:2] or ["HEAD"])

    def _switch(self) -> list[str]:
        """Also `git checkout -B`. With that option or `-C`, a branch that exists starts afresh."""
        after_subcommand = self.command.argv[self.command.argv.index(self.call.operands[0]) :]
        moved = [name for option, name in pairwise(after_subcommand) if re.fullmatch(r"-[a-z]*[BC]", option)]
        commits = self.repository.commits_only_on(moved, operands(self.command)[:1] or ["HEAD"]) if moved else []
        return commits + (self._uncommitted() if "-f" in self.call.options else [])

    def _checkout(self) -> list[str]:
        if "-B" in self.call.options:
            return self._switch()
        try:
            words, argv = operands(self.command), self.command.argv
        except CannotTell:
            return [] if _may_only_switch(self.command) else self._uncommitted()
        named = len(argv) - argv.index("--") - 1 if "--" in argv else None
        if named is None:
            from_commit = bool(words) and (words[0] == "-" or self.repository.is_commit(words[0]))
        else:
            from_commit = named < len(words)
        pathspecs = words[1:] if from_commit else words
        if pathspecs and from_commit:
            return self._uncommitted(pathspecs)
        if "-f" in self.call.options and not (pathspecs and self._unstaged(pathspecs)) and not named:
            return self._uncommitted()
        return self._unstaged(pathspecs) if pathspecs else []

    def _clean(self) -> list[str]:
        options, pathspecs = self.call.options, self._pathspecs()
        if (stash := self._stashing()) and stash.options & {"-u", "--include-untracked"} and not options & {"-x", "-X"}:
            return []
        which = ["--exclude-standard"]
        if "-x" in options:
            which = []
        elif "-X" in options:
            which.append("--ignored")
        spared = [f"--exclude={value}" for option, value in pairwise(self.command.argv) if option == "-e"]
        listing = ("ls-files", "--others", "--directory", "--no-empty-directory", *which)
        names = self.repository.names(*listing, *([] if "-X" in options else spared), "--", *pathspecs)
        return [name for name in names if "-d" in options or pathspecs or not name.endswith("/")]

    def _stash(self) -> list[str]:
        if self._stashing():
            return [file.name for file in self.repository.dirty() if file.uncommitted]
        verb, *named = operands(self.command)
        stashes = self.repository.stashes()
        if verb == "drop":
            wanted = named[0] if named else "0"
            stashes = [stash for stash in stashes if wanted in (stash, stash[len("stash@{") : -1], "stash")]
            if any(call.operands == ("stash", "apply", *named) for call in self.earlier):
                return []
        return [stash for stash in stashes if not self._is_applied(stash)]

    def _is_applied(self, stash: str) -> bool:
        """Whether the files hold just what the stash does, as after `git stash apply`."""
        stashed = set(self.repository.names("diff", "--name-only", "--no-relative", f"{stash}^", stash, "--"))
        differing = self.repository.names("diff", "--numstat", "--no-renames", "--no-relative", stash, "--")
        has_untracked = self.repository.is_commit(f"{stash}^3")
        return not has_untracked and stashed.isdisjoint(entry.split("\t", 2)[2] for entry in differing)

    def _worktree(self) -> list[str]:
        name = operands(self.command)[-1]
        listed = self.repository.ask("worktree", "list", "--porcelain").splitlines()
        folders = [Path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")]
        named = Path(os.path.realpath(self.repository.folder / name))
        meant = [each for each in folders if each.is_dir() and (each == named or str(each).endswith(f"/{name}"))]
        return [name for folder in meant for name in Repository(folder, self.repository.site).unsaved()]
