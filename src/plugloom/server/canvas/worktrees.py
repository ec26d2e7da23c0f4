"""A git worktree for a new agent, beside the repository's main checkout."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plugloom import git
from plugloom.launch.login import terminal_environment
from plugloom.model.errors import Refused

CHECKOUT_SECONDS = 300


@dataclass(frozen=True)
class Worktree:
    root: Path
    folder: Path
    """The counterpart of the folder that the person chose."""
    origin: Path
    new_branch: str | None

    def undo(self) -> None:
        """For an agent that did not start. Git keeps whatever holds work."""
        with suppress(git.GitError):
            git.run_as_person(self.origin, "worktree", "remove", str(self.root), timeout=CHECKOUT_SECONDS)
            if self.new_branch:
                git.run(self.origin, "branch", "-d", self.new_branch)


def add(folder: Path, branch: str) -> Worktree:
    """Check out the local branch, or else a remote's, or else a new one from the folder's commit. This blocks."""
    checkout = git.checkout_of(folder)
    if not checkout:
        raise Refused(f"{folder} is in no git repository, so it cannot have a worktree.", field="worktree")
    if not _is_valid(folder, branch):
        raise Refused(f"{branch!r} cannot be the name of a branch.", field="worktree")
    refs = git.run(folder, "for-each-ref", "--format=%(refname)").decode(errors="replace").splitlines()
    if f"refs/remotes/{branch}" in refs and f"refs/heads/{branch}" not in refs:  # typed as `origin/fix`
        upstream, branch = f"refs/remotes/{branch}", branch.partition("/")[2]
    else:
        upstream = None
    root = checkout.main.with_name(checkout.main.name + "-" + re.sub(r"[^\w.]+", "-", branch))
    if root.exists():
        message = f"{root} is there already. Start the agent in that folder, or choose another branch."
        raise Refused(message, field="worktree")

    if f"refs/heads/{branch}" in refs and not upstream:
        words, new_branch = [str(root), branch], None
    elif upstream := upstream or _on_a_remote(refs, branch):
        words, new_branch = ["--track", "-b", branch, str(root), upstream], branch
    else:
        words, new_branch = ["-b", branch, str(root)], branch
    env = terminal_environment(folder)  # for the repository's hooks and filters
    try:
        git.run_as_person(folder, "worktree", "add", "--quiet", *words, env=env, timeout=CHECKOUT_SECONDS)
    except git.GitError as error:
        raise Refused(str(error), field="worktree") from None
    inner = root / folder.relative_to(checkout.root)
    return Worktree(root, inner if inner.is_dir() else root, folder, new_branch)


def _is_valid(folder: Path, branch: str) -> bool:
    try:
        git.run(folder, "check-ref-format", f"refs/heads/{branch}")
    except git.GitError:
        return False
    return not branch.startswith(("-", "@"))


def _on_a_remote(refs: list[str], branch: str) -> str | None:
    found = [ref for ref in refs if re.fullmatch(f"refs/remotes/[^/]+/{re.escape(branch)}", ref)]
    if len(found) > 1:
        choices = " or ".join(ref.removeprefix("refs/remotes/") for ref in found)
        raise Refused(f"Several remotes have this branch. Write {choices}.", field="worktree")
    return found[0] if found else None
