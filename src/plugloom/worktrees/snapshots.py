"""A worktree as it was last seen, and what has changed since. Everything here blocks.

A file that is as in the last commit needs no copy, so the disk grows only with what is uncommitted. Its old bytes are
fetched from the repository when it changes.
"""

import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from plugloom import git
from plugloom.saving import Stamp

from . import disk
from .disk import Copies, Version
from .sources import Committed, Folder, Listing, Repository, usual_mode

MAX_COPIED = 500 << 20
"""In one snapshot. Files past it are followed, but not kept."""
_SETTINGS = re.compile(r"(?i)\.env|\.local\b(?!\.json)|secret|credential|config|\.(pem|key|tfvars|npmrc)$")
"""Ignored files that people write by hand. Tools change most of the others all the time."""


class Known(NamedTuple):
    version: Version | None
    """None if there is no such file."""
    stamp: Stamp | None
    """None too if the file was so new that it could change again under the same stamp."""


class Difference(NamedTuple):
    path: str
    old: Version | None
    new: Version | None
    was_committed: bool
    time: float | None
    """When it changed, if it is still there."""


@dataclass
class Snapshot:
    is_repository: bool
    head: str = ""
    time: float = 0
    known: dict[str, Known] = field(default_factory=dict)
    """Each file for which the last commit does not stand."""
    unwatched: list[str] = field(default_factory=list)
    modes: dict[int, int] = field(default_factory=dict)
    submodules: list[str] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)
    ignored: dict[str, Stamp | None] = field(default_factory=dict)
    """They are never read, as they may hold secrets. Only those with settings have a stamp."""


class Found(NamedTuple):
    last: Snapshot
    snapshot: Snapshot
    differences: list[Difference]
    spoilt: list[str]
    """The ignored files and folders that have gone, and the ignored settings that have changed."""

    def is_overtaken_by(self, later: "Found") -> bool:
        """Whether it holds a version of a file that a later snapshot, taken from the same last one, lacks."""
        versions = {difference.path: difference.new for difference in later.differences}
        return any(one.new != versions.get(one.path, one.old) for one in self.differences)


class Scanner:
    def __init__(self, root: Path, copies: Copies, ignored: Path) -> None:
        self._root, self._copies = root, copies
        self._ignored = f"{ignored}/"
        """Our own state folder, in case it lies inside the worktree."""
        self._repository = Repository(root)

    def is_repository(self) -> bool:
        return git.is_top(self._root)

    def first(self) -> Snapshot:
        snapshot = Snapshot(self.is_repository(), time=time.time())
        listing = self._list(snapshot)
        snapshot.head, paths = listing.head, listing.paths
        if snapshot.head:
            survey = self._repository.survey(snapshot.head)
            paths = paths | survey.odd | survey.unwatched
            snapshot.unwatched, snapshot.submodules = sorted(survey.unwatched), sorted(survey.submodules)
            snapshot.modes = survey.modes
        snapshot.known = self._read(paths, snapshot, {})
        snapshot.repositories, snapshot.ignored = sorted(listing.repositories), self._stamps_of_ignored(listing)
        return snapshot

    def next(self, last: Snapshot) -> Found:
        began, listing = time.time(), self._list(last)
        snapshot = Snapshot(last.is_repository, listing.head, began, {}, last.unwatched, last.modes, last.submodules)
        snapshot.repositories, snapshot.ignored = sorted(listing.repositories), self._stamps_of_ignored(listing)
        moved = self._repository.differing(last.head, listing.head) if listing.head != last.head else set()
        unchanged = {path for path, known in last.known.items() if self._is_unchanged(path, known)}
        paths = ((listing.paths | last.known.keys()) - unchanged) | moved

        watched = listing.paths.union(last.unwatched)
        was = self._repository.committed(last.head, paths)
        committed = self._repository.committed(listing.head, paths) if moved else was
        present = self._read(paths, snapshot, {path: committed[path] for path in committed.keys() - watched})
        snapshot.known = {path: last.known[path] for path in unchanged - paths}
        for path, known in present.items():
            if path in watched or known.version != _version(committed.get(path), last):
                snapshot.known[path] = known

        checked_out = moved and moved - self._repository.committed_by_hand(last.head, listing.head)
        differences, fetch = [], set()
        for path, (new, _) in sorted(present.items()):
            # A checkout, a pull or a rebase is nobody's edit, so what counts is how the file differs from its result.
            base = committed.get(path) if path in checked_out else was.get(path)
            old = last.known[path].version if path in last.known else _version(base, last)
            is_clean = path not in last.known or old == _version(was.get(path), last)
            if path in checked_out and is_clean and path not in listing.paths:
                continue
            if old != new:
                differences.append(Difference(path, old, new, is_clean, self._changed_at(path)))
                fetch |= {entry for entry in (base, committed.get(path)) if entry and _is_one_of(entry, old, new)}
        differences = _without_uncovered(differences, last)
        self._keep(differences, fetch)
        if self._copies.is_due_for_a_sweep():
            self._copies.sweep({known.version.id for known in snapshot.known.values() if known.version})
        return Found(last, snapshot, differences, self._spoilt(last, snapshot))

    def not_followed(self, paths: list[str], snapshot: Snapshot) -> list[str]:
        """Those of these absolute paths that are ignored, or lie in a submodule or outside the worktree."""
        names = {path.removeprefix(f"{self._root}/"): path for path in paths}
        inside = {name for name in names if not name.startswith("/")}
        followed = {*snapshot.known, *self._repository.committed(snapshot.head, inside)}
        return [path for name, path in names.items() if name not in followed]

    def close(self) -> None:
        self._repository.close()

    def _list(self, snapshot: Snapshot) -> Listing:
        listing = self._repository.look() if snapshot.is_repository else Folder(self._root).look()
        own = {path for path in listing.paths if f"{self._root}/{path}".startswith(self._ignored)}
        return listing._replace(paths=listing.paths - own)

    def _stamps_of_ignored(self, listing: Listing) -> dict[str, Stamp | None]:
        settings = {path for path in listing.ignored if _SETTINGS.search(os.path.basename(path))}
        return dict.fromkeys(listing.ignored) | {path: disk.stamp_of(f"{self._root}/{path}") for path in settings}

    def _spoilt(self, last: Snapshot, snapshot: Snapshot) -> list[str]:
        changed = [path for path, stamp in snapshot.ignored.items() if stamp != last.ignored.get(path, stamp)]
        unlisted = last.ignored.keys() - snapshot.ignored.keys()
        gone = [path.rstrip("/") for path in unlisted if not os.path.lexists(f"{self._root}/{path}")]
        return sorted(changed + gone)

    def _is_unchanged(self, path: str, known: Known) -> bool:
        stamp = disk.stamp_of(f"{self._root}/{path}")
        return stamp == known.stamp and (stamp is None) == (known.version is None)

    def _changed_at(self, path: str) -> float | None:
        stamp = disk.stamp_of(f"{self._root}/{path}")
        return stamp.changed_by if stamp else None

    def _read(self, paths: set[str], snapshot: Snapshot, clean: dict[str, Committed]) -> dict[str, Known]:
        """These files as they are now, with a copy of each that is not as in `clean`."""
        algorithm = "sha256" if len(snapshot.head) == 64 else "sha1"
        found, room = {}, MAX_COPIED
        for path in sorted(paths):
            whole = f"{self._root}/{path}"
            stamp, folder = disk.stamp_of(whole), os.path.dirname(whole)
            if stamp is None or os.path.realpath(folder) != folder:  # a link may have taken its folder's place
                found[path] = Known(None, stamp)
                continue
            is_settled = stamp.changed_by < time.time()
            version, content = disk.read(whole, stamp, algorithm)
            found[path] = Known(version, stamp if is_settled else None)
            if content is not None and len(content) <= room and version != _version(clean.get(path), snapshot):
                room -= len(content)
                self._copies.keep(version.id, content)
        return found

    def _keep(self, differences: list[Difference], fetch: set[Committed]) -> None:
        """Both sides of each change get a copy of our own, so that nothing done to the repository can lose them."""
        sides = {side.id for difference in differences for side in (difference.old, difference.new) if side}
        missing = {name for name in sides if not self._copies.renew(name)}
        for name, content in self._repository.read([entry for entry in fetch if entry.id in missing]):
            self._copies.keep(name, content)


def _version(entry: Committed | None, snapshot: Snapshot) -> Version | None:
    if entry is None:
        return None
    return Version(entry.id, snapshot.modes.get(entry.mode) or usual_mode(entry.mode))


def _is_one_of(entry: Committed, *versions: Version | None) -> bool:
    return any(version and version.id == entry.id for version in versions)


def _without_uncovered(differences: list[Difference], last: Snapshot) -> list[Difference]:
    """A file that is no longer ignored is not new, and undoing its "addition" would destroy it.

    It is older than the last snapshot. So is a file in a folder that was renamed, but that one has gone elsewhere.
    """
    gone = {difference.old for difference in differences if difference.new is None}

    def is_uncovered(difference: Difference) -> bool:
        is_old = difference.time is not None and difference.time < last.time
        return difference.old is None and is_old and difference.new not in gone

    return [difference for difference in differences if not is_uncovered(difference)]
