"""Which worktree, repository and branch a folder is in."""

import os
from pathlib import Path
from typing import NamedTuple

from .process import GitError, as_variables, clean_environment, output_of


class Checkout(NamedTuple):
    root: Path
    """The top of the worktree."""
    main: Path
    """The main checkout, which is the same for all of a repository's worktrees."""
    branch: str
    """On a detached HEAD, the start of the commit's id."""
    git_dir: Path
    """Where this worktree's HEAD and index are."""
    common_dir: Path
    """Where the objects and branches are."""


def is_top(folder: Path) -> bool:
    """Whether a worktree begins here, as far as the disk tells. Like git, it passes over a `.git` with no HEAD."""
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")


def checkout_of(folder: Path) -> Checkout | None:
    """The worktree that a folder is in. None if it is in none, or git cannot say."""
    if not any(map(is_top, (folder, *folder.parents))):
        return None  # on a Mac without the developer tools, running git opens a dialog
    try:
        root, git_dir, common_dir, head = _describe(folder)
        branch = _branch(folder, head)
    except (GitError, ValueError):
        return None
    own, common = Path(git_dir), (folder / common_dir).resolve()
    if own == common:
        main = Path(root)
    elif common.name.startswith("."):
        main = common.parent
    else:
        main = common  # a bare repository
    return Checkout(Path(root), main, branch, own, common)


def _describe(folder: Path) -> list[str]:
    """One process answers all but the rare cases, as each launch waits for it."""
    paths = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    try:
        return _ask(folder, "rev-parse", *paths, "--symbolic-full-name", "HEAD").split("\n")
    except GitError as error:
        if error.code is None:
            raise
        return [*_ask(folder, "rev-parse", *paths).split("\n"), _ask(folder, "symbolic-ref", "HEAD")]  # no commit yet


def _branch(folder: Path, head: str) -> str:
    if head == "HEAD":
        return _ask(folder, "rev-parse", "HEAD")[:7]
    return os.fsencode(head).decode(errors="replace").removeprefix("refs/heads/")


def _ask(folder: Path, *args: str) -> str:
    """A question that reads no file of the worktree. It is safe in another user's repository, as in a container."""
    env = clean_environment() | as_variables({"safe.directory": "*"})
    return os.fsdecode(output_of(folder, args, env)).removesuffix("\n")
