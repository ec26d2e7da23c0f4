"""Where an arrow's rules come from: the person's file, then the project's, then those that the arrow names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from plugloom import Agent

from . import files
from .formats import hookify
from .ledger import Ledger

_MOST_VISITS = 10


@dataclass(frozen=True)
class Visit:
    """A place where the agent has worked. Its rules go on applying, so that no guard is lifted by moving away."""

    folders: Sequence[Path]
    """From the agent's folder up to the top of its project."""
    in_main: Sequence[Path]
    """For a worktree, the same folders in the main checkout, which alone has the files that git ignores."""


def visits(agent: Agent, earlier: list[list[list[str]]]) -> list[list[list[str]]]:
    """The earlier visits and the present one, in the form in which the arrow's state keeps them."""
    folders = files.project_folders(agent.cwd)
    inside = [folder.relative_to(agent.root) for folder in folders if folder.is_relative_to(agent.root)]
    in_main = [agent.project / folder for folder in inside if agent.project != agent.root]
    now = [list(map(str, folders)), list(map(str, in_main))]
    every = earlier if now in earlier else [*earlier, now]
    return [every[0], *every[1:][-_MOST_VISITS:]]


@dataclass(frozen=True)
class Places:
    visits: Sequence[Visit]
    """Empty if the arrow inherits no rules."""
    hookify: bool
    packs: Sequence[Path]
    file: Path | None

    def watched(self) -> list[Path]:
        """Every place where a save could change the rules."""
        names = [files.PROJECT_FILE, *([".claude/hookify.*.local.md"] if self.hookify else [])]
        folders = [folder for visit in self.visits for folder in (*visit.folders, *visit.in_main)]
        default = [files.default_file()] if self.visits else []
        inherited = [*default, *(folder / name for folder in folders for name in names)]
        return list(dict.fromkeys([*inherited, *self.packs, *filter(None, [self.file])]))

    def cover(self, paths: Sequence[Path]) -> bool:
        """Whether these files of a project are all in folders that were visited."""
        return {path.parent.parent for path in paths} <= {each for visit in self.visits for each in visit.folders}

    def inherited(self, ledger: Ledger) -> Iterator[list[Path]]:
        """Each list has files that stand for one another: only the first that is there counts."""
        if self.visits:
            yield [files.default_file()]
        for visit in self.visits:
            yield [folder / files.PROJECT_FILE for folder in (*visit.folders, *visit.in_main)]
            for number, folder in enumerate(visit.folders if self.hookify else ()):
                twins = [each / ".claude" for each in (folder, *visit.in_main[number : number + 1])]
                names = {name for twin in twins for name in _hookify_names(twin, ledger)}
                yield from ([twin / name for twin in twins] for name in sorted(names))


def _hookify_names(folder: Path, ledger: Ledger) -> list[str]:
    remembered = filter(hookify.FILE_NAME.fullmatch, ledger.names_in(folder))
    return [*(path.name for path in files.hookify_files(folder)), *remembered]
