"""What a command line would lose by deleting or overwriting files itself, and not through git."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from plugloom import git, shell
from plugloom.shell import Command, Invocation

from .find import Find, deleting_finds, real
from .repository import CannotTell, Repository, Site, commands

REMOVING = ("rm -r", "find")
SHOWING = ("git show", "git cat-file")
_RM = Invocation.parse("rm -r")
_SHOWING = [Invocation.parse(pattern) for pattern in SHOWING]


def removed(line: str, site: Site) -> Iterator[str]:
    """The uncommitted files that would go.

    Agents delete scratch folders of their own all day, so untracked files count only when a whole folder goes.
    """
    local = [command for command in commands(line) if not command.remote]
    for command, operand in _emptied(local):
        paths = _existing(command, [operand], site)
        is_whole = _is_whole_folder(operand) or any(map(_root(site).is_relative_to, paths))
        yield from _work_in(paths, site, untracked=is_whole)
    for find in deleting_finds(local):
        if not find.takes_everything():
            yield from _found_by(find, site)
    for command in local:
        if any(pattern.covers(Invocation.of(command)) for pattern in _SHOWING):  # `git restore` by another name
            targets = [redirect.target for redirect in command.redirects if redirect.operator in (">", ">|")]
            yield from _work_in(filter(os.path.isfile, _existing(command, targets, site)), site)


def wiped(line: str, site: Site | None) -> list[str]:
    """What the line would lose by deleting the project, the home folder, all in one of them, or a history."""
    lost: list[str] = []
    for command, operand in _emptied(list(commands(line))):
        is_in_sight = site is not None and not command.remote
        if _is_history(operand) and (not is_in_sight or "$" in command.folder + operand):
            raise CannotTell
        if site and is_in_sight:
            lost += _wiped_by(command, operand, site)
        elif _is_whole_folder(operand) and not (command.remote or command.folder):
            raise CannotTell
    return lost


def _emptied(line: list[Command]) -> Iterator[tuple[Command, str]]:
    """Each word that names something which goes with all that is in it."""
    for command in line:
        call = Invocation.of(command)
        if _RM.covers(call):
            yield from ((command, operand) for operand in call.operands)
    for find in deleting_finds(line):
        if find.takes_everything():
            yield from ((find.command, root) for root in find.roots)


def _found_by(find: Find, site: Site) -> list[str]:
    at_risk = _work_in(_existing(find.command, find.roots, site), site)
    if not at_risk:
        return []
    found, top = find.found(site), Repository(site.root, site).top()
    if find.is_recursive:
        return [name for name in at_risk if not found.isdisjoint([top / name, *(top / name).parents])]
    return [name for name in at_risk if top / name in found]


def _work_in(paths: Iterable[Path], site: Site, *, untracked: bool = False) -> list[str]:
    """The project's edited files at or below these paths."""
    root = _root(site)
    inside = [root if root.is_relative_to(path) else path for path in paths]
    pathspecs = [f":(literal){path}" for path in inside if path.is_relative_to(root)]
    if not pathspecs or not git.checkout_of(root):
        return []
    repository = Repository(root, site)
    if untracked:
        return repository.unsaved(pathspecs)
    return [file.name for file in repository.dirty(pathspecs) if file.unstaged]


def _wiped_by(command: Command, operand: str, site: Site) -> list[str]:
    paths = _existing(command, [operand], site)
    home, root = Path(os.path.realpath(Path.home())), _root(site)
    if whole := [path for path in paths if home.is_relative_to(path) or (root / ".git").is_relative_to(path)]:
        return [str(path) for path in whole]
    if _is_history(operand):
        return [str(path) for path in paths if _has_unpushed_commits(path, site)]
    if os.path.basename(operand.rstrip("/")) != "*" or not paths or paths[0].parent not in (home, root):
        return []
    if paths[0].parent == root and git.checkout_of(root):
        return _work_in(paths, site, untracked=True)
    return [path.name for path in paths]


def _has_unpushed_commits(history: Path, site: Site) -> bool:
    """A template that was just cloned has none."""
    return bool(Repository(history.parent, site).ask("rev-list", "-1", "--branches", "--not", "--remotes"))


def _existing(command: Command, words: Iterable[str], site: Site) -> list[Path]:
    return [real(path) for word in words for path in shell.paths(command, word, site.cwd) if os.path.lexists(path)]


def _is_whole_folder(operand: str) -> bool:
    return os.path.normpath(operand) in (".", "*", ".*")


def _is_history(operand: str) -> bool:
    return os.path.basename(operand.rstrip("/")) == ".git"


def _root(site: Site) -> Path:
    return Path(os.path.realpath(site.root))
