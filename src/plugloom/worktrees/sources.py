"""Which files of a worktree need a look. In a repository git says so, and its last commit stands for all the rest."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from plugloom import git
from plugloom.model.errors import Refused

from .disk import LINK, MAX_FILE, stamp_of

MAX_COMMITTED = 200_000
MAX_UNCOMMITTED = 10_000

_DEPENDENCIES = {"node_modules", "__pycache__", "venv", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_STATUS = (
    *("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("-uall", "--ignore-submodules=all", "--ignored=matching"),
)
_MADE_AGAIN = re.compile(r"(__pycache__|[._]cache)/$|\.(py[co]|o|class|tmp|swp|log|tsbuildinfo)$|\.DS_Store$")
_MOST_IGNORED = 1000
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_SUBMODULE = 0o160000
_FEW_PATHS = 100
_SMALL_TREE = 3000
"""Files up to which a whole commit is remembered, as one more git would cost nearly as much as `git status`."""


class Listing(NamedTuple):
    head: str
    """The last commit, or empty if there is none."""
    paths: set[str]
    """All that may differ from it."""
    repositories: set[str]
    """Those inside this one, which are left out."""
    ignored: list[str]
    """The ignored files and folders that somebody could miss. A folder ends in a slash."""


class Committed(NamedTuple):
    id: str
    mode: int
    """As git has it, which knows no permissions but the one to execute."""
    size: int


class Survey(NamedTuple):
    """What a last commit does not stand for, although `git status` says nothing."""

    odd: set[str]
    """Files that git converts on the way, as for line endings or LFS, and those with permissions of their own."""
    unwatched: set[str]
    """Files that git has been told not to look at."""
    modes: dict[int, int]
    """For each of git's modes, the one that most such files have on disk."""
    submodules: set[str]


class Folder:
    """A folder with no git, of which every file needs a look."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def look(self) -> Listing:
        listing = Listing("", set(), set(), [])
        for folder, inner, files in os.walk(self.root):
            here = Path(folder).relative_to(self.root)
            if here.parts and ".git" in (*inner, *files):
                listing.repositories.add(str(here))
                inner.clear()
                continue
            links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
            listing.paths.update(str(here / name) for name in (*files, *links) if name != ".git")
            inner[:] = [name for name in inner if name not in _DEPENDENCIES and name != ".git"]
            _check_size(self.root, len(listing.paths), MAX_UNCOMMITTED, "files, and is no git repository")
        return listing


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._env = {"GIT_CEILING_DIRECTORIES": str(root.parent)}
        self._objects = git.Objects(root, self._env)
        self._asked_about = ""
        self._answers: dict[str, Committed | None] = {}
        """How that commit has the files that were asked for. The same ones come up again and again."""
        self._knows_all = False

    def look(self) -> Listing:
        head, paths, ignored = "", set(), []
        for line in self._lines("status", *_STATUS):
            if line.startswith("# branch.oid ") and "(" not in line:
                head = line.rpartition(" ")[2]
            elif line[0] in _FIELDS_BEFORE_PATH:
                paths.add(line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1])
            elif line[0] == "!" and not _MADE_AGAIN.search(line):
                ignored.append(line[2:])
        _check_size(self.root, len(paths), MAX_UNCOMMITTED, "files that are neither committed nor ignored")
        repositories = {path for path in paths if path.endswith("/")}
        inner = {path.rstrip("/") for path in repositories}
        return Listing(head, paths - repositories, inner, ignored[:_MOST_IGNORED])

    def survey(self, head: str) -> Survey:
        entries = dict(self._tree(head))
        _check_size(self.root, len(entries), MAX_COMMITTED, "files")
        self._remember(head, entries)
        stamps = {path: stamp for path in entries if (stamp := stamp_of(f"{self.root}/{path}"))}
        pairs = Counter((entries[path].mode, stamp.mode) for path, stamp in stamps.items())
        modes = dict(pair for pair, _ in reversed(pairs.most_common()))  # the commonest comes last, and stays
        odd = {
            path
            for path, stamp in stamps.items()
            if stamp.size != entries[path].size or stamp.mode != modes[entries[path].mode]
        }
        # Expanding a sparse index would have git write trees.
        sparse = ["--sparse"] if "index.sparse\ntrue" in self._lines("config", "--list", "-z") else []
        filtered = self._lines("ls-files", "-z", *sparse, "--", ".", ":(exclude,attr:!filter)", literal=False)
        unwatched = {line[2:] for line in self._lines("ls-files", "-z", "-v", *sparse) if line[0] != "H"}
        submodules = {path for path, entry in entries.items() if entry.mode == _SUBMODULE}
        return Survey(odd | (stamps.keys() & filtered), unwatched & stamps.keys(), modes, submodules)

    def committed(self, head: str, paths: Collection[str]) -> dict[str, Committed]:
        """How a commit has these files."""
        if head != self._asked_about and self._knows_all:
            self._remember(head, dict(self._tree(head)))
        elif head != self._asked_about or len(self._answers) > MAX_UNCOMMITTED:
            self._asked_about, self._answers = head, {}
        if not self._knows_all and (new := {path for path in paths if path not in self._answers}):
            entries = self._tree(head, *new) if len(new) <= _FEW_PATHS else self._tree(head)
            self._answers |= dict.fromkeys(new) | {path: entry for path, entry in entries if path in new}
        return {path: entry for path in paths if (entry := self._answers.get(path)) and entry.mode != _SUBMODULE}

    def differing(self, old: str, new: str) -> set[str]:
        """The files in which two commits differ."""
        if not (old and new):
            return {path for path, _ in self._tree(old or new)}
        return set(self._lines("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new))

    def committed_by_hand(self, old: str, new: str) -> set[str]:
        """The files that `git commit` took in as HEAD went from one commit to another, and no checkout or pull."""
        paths: set[str] = set()
        moves = [line.partition(" ") for line in self._lines("reflog", "-z", "-n200", "--format=%H %gs")] if new else []
        for (commit, _, how), (earlier, *_) in zip(moves, [*moves[1:], ("",)], strict=False):
            if commit == old:
                break
            if how.startswith("commit") and not how.startswith("commit (merge)"):
                paths |= self.differing(earlier, commit)
        return paths

    def read(self, entries: Collection[Committed]) -> Iterator[tuple[str, bytes]]:
        """The bytes of those that are small enough to keep, and that the repository still has."""
        for entry in entries:
            if 0 <= entry.size <= MAX_FILE and (content := self._objects.read(entry.id)) is not None:
                yield entry.id, content

    def close(self) -> None:
        self._objects.close()

    def _remember(self, head: str, tree: dict[str, Committed]) -> None:
        self._knows_all = len(tree) <= _SMALL_TREE
        self._asked_about, self._answers = head, {}
        if self._knows_all:
            self._answers.update(tree)

    def _tree(self, head: str, *paths: str) -> Iterator[tuple[str, Committed]]:
        for line in self._lines("ls-tree", "-r", "-z", "--long", head, "--", *paths) if head else ():
            about, _, path = line.partition("\t")
            mode, _, name, size = about.split()
            yield path, Committed(name, int(mode, 8), int(size) if size.isdigit() else -1)

    def _lines(self, *args: str, literal: bool = True) -> list[str]:
        output = git.run(self.root, *args, env=self._env | {"GIT_LITERAL_PATHSPECS": str(int(literal))})
        return [line for line in os.fsdecode(output).split("\0") if line]


def usual_mode(git_mode: int) -> int:
    """On disk, for a kind of file that the worktree had none of."""
    return LINK if stat.S_ISLNK(git_mode) else git_mode


def _check_size(root: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refused(f"{root} has over {limit:,} {what}, which is too many to follow.")
