"""The work that a command line would throw away for good."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from plugloom import git, shell
from plugloom.shell import Command, Invocation

from .repository import CannotTell, Dirty, Repository, Site, commands, operands

DISCARDING = (
    *("git reset --hard", "git restore", "git checkout", "git switch -f", "git clean -f", "git rm -f"),
    *("git stash drop", "git stash clear", "git branch -D", "git worktree remove -f", "rm -r"),
    *("git switch -C", "git branch -f"),
)
"""The commands that are made to discard."""
LOOKED_INTO = (*DISCARDING, "git show")
_DISCARDING = [Invocation.parse(pattern) for pattern in DISCARDING]
_CHECKING_OUT = [Invocation.parse(pattern) for pattern in ("git clone", "git worktree add")]
_SHOWING = Invocation.parse("git show")
_REMOVING = Invocation.parse("rm -r")


def discarded(line: str, site: Site | None) -> list[str]:
    """The uncommitted files, stashes and commits that the line would discard. Raises CannotTell."""
    lost: list[str] = []
    earlier: list[Command] = []
    for command in commands(line):
        call = Invocation.of(command)
        if call.program == "rm" and _REMOVING.covers(call):
            lost += _removed(command, site) if site and not command.remote else []
        elif _SHOWING.covers(call):
            lost += _overwritten(command, site) if site and not command.remote else []
        elif any(pattern.covers(call) for pattern in _DISCARDING) and not _is_harmless(call):
            lost += _discarded_by(command, earlier, site)
        if call.program == "git" and call.operands:
            earlier.append(command)
    return list(dict.fromkeys(lost))


def wiped(line: str, site: Site | None) -> list[str]:
    """What the line would lose by deleting the agent's project or the home folder, or all that is in one of them."""
    lost: list[str] = []
    for command in commands(line):
        call = Invocation.of(command)
        if command.remote or not _REMOVING.covers(call):
            continue
        if site:
            lost += (name for operand in call.operands for name in _wiped_by(command, operand, site))
        elif not command.folder and any(map(_is_whole_folder, call.operands)):
            raise CannotTell
    return lost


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
    return bool(call.dry_run or only_unstages or only_branches)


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
            "rm": lambda: self._uncommitted(self._pathspecs()) if "--cached" not in self.call.options else [],
            "clean": self._clean,
            "stash": self._stash,
            "branch": self._branch,
            "worktree": self._worktree,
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
        target = operands(self.command)[:1]
        branch = self.repository.ask("branch", "--show-current").strip() if target else ""
        return self._uncommitted() + (self.repository.commits_only_on([branch], target) if branch else [])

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
        stashes = self.repository.ask("stash", "list", "--format=%gd").split()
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
        return [name for folder in meant for name in _unsaved(Repository(folder, self.repository.site))]


def _unsaved(repository: Repository, pathspecs: Sequence[str] = ()) -> list[str]:
    dirty = repository.dirty(pathspecs, untracked="normal")
    return [file.name for file in dirty if file.uncommitted or file.untracked]


def _removed(command: Command, site: Site) -> Iterator[str]:
    """Agents delete scratch folders of their own all day, so untracked files count only when a whole folder goes."""
    for operand in Invocation.of(command).operands:
        paths = [path for path in shell.paths(command, operand, site.cwd) if os.path.lexists(path)]
        inside = [f":(literal){path}" for path in map(_real, paths) if path.is_relative_to(_real_root(site))]
        holds_root = any(_real_root(site).is_relative_to(_real(path)) for path in paths)
        if not (inside or holds_root) or not git.checkout_of(site.root):
            continue
        repository, pathspecs = Repository(site.root, site), [] if holds_root else inside
        if holds_root or _is_whole_folder(operand):
            yield from _unsaved(repository, pathspecs)
        else:
            yield from (file.name for file in repository.dirty(pathspecs) if file.unstaged)


def _overwritten(command: Command, site: Site) -> list[str]:
    """`git show HEAD:FILE > FILE` is `git restore` by another name."""
    targets = [redirect.target for redirect in command.redirects if redirect.operator in (">", ">|")]
    paths = [
        _real(path) for target in targets for path in shell.paths(command, target, site.cwd) if os.path.isfile(path)
    ]
    inside = [f":(literal){path}" for path in paths if path.is_relative_to(_real_root(site))]
    if not (inside and git.checkout_of(site.root)):
        return []
    return [file.name for file in Repository(site.root, site).dirty(inside) if file.unstaged]


def _wiped_by(command: Command, operand: str, site: Site) -> list[str]:
    paths = [_real(path) for path in shell.paths(command, operand, site.cwd) if os.path.lexists(path)]
    home, root = Path(os.path.realpath(Path.home())), _real_root(site)
    if whole := [path for path in paths if home.is_relative_to(path) or (root / ".git").is_relative_to(path)]:
        return [str(path) for path in whole]
    if os.path.basename(operand.rstrip("/")) != "*" or not paths or paths[0].parent not in (home, root):
        return []
    if paths[0].parent == root and git.checkout_of(root):
        return _unsaved(Repository(root, site), [f":(literal){path}" for path in paths])
    return [path.name for path in paths]


def _is_whole_folder(operand: str) -> bool:
    return os.path.normpath(operand) in (".", "*", ".*")


def _real(path: Path) -> Path:
    """`rm` deletes a link itself, so only the folders above it are resolved."""
    return Path(os.path.realpath(path.parent), path.name)


def _real_root(site: Site) -> Path:
    return Path(os.path.realpath(site.root))
