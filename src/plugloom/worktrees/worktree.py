"""One worktree's snapshots and open calls. They are stored, so that a host that is killed in a call loses no "before".

One thread at a time may call it. Only `save_calls` is quick enough for the event loop.
"""

import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from plugloom.model.changes import FileChange, FileVersion
from plugloom.model.errors import Refused

from .authors import Authorship, Writer, authorship
from .disk import Copies, Version, stamp_of
from .handover import Handover
from .snapshots import Difference, Found, Scanner, Snapshot


@dataclass
class Batch:
    """The changes that one snapshot has found of one author."""

    author: Authorship
    differences: list[Difference]
    writers: list[Writer]
    head_moved: bool = False
    left_out: list[str] = field(default_factory=list)
    goes_on: bool = False


@dataclass
class _Stored:
    snapshot: Snapshot | None = None
    undelivered: list[Batch] = field(default_factory=list)


_STORED, _WRITERS = TypeAdapter(_Stored), TypeAdapter(list[Writer])


class Worktree:
    def __init__(self, root: Path, folder: Path, state_dir: Path) -> None:
        self.root, self._folder = root, folder
        self.writers: list[Writer] = []
        self._stored = _Stored()
        self._handover: Handover | None = None
        self._glimpse: Found | None = None
        """What the last `peek` has found."""
        self._copies = Copies(folder / "copies")
        self._scanner = Scanner(root, self._copies, state_dir)

    @property
    def snapshot(self) -> Snapshot | None:
        return self._stored.snapshot

    def open(self) -> list[Batch]:
        """Go on from the last host's snapshot, and return what it had not delivered. Or take the first."""
        if Path.home().resolve().is_relative_to(self.root):
            raise Refused(f"{self.root} is or holds your home folder. Start the agent in a project's folder.")
        (self._folder / "copies").mkdir(0o700, parents=True, exist_ok=True)
        self._handover = Handover(self._folder / "handover.db")
        try:
            self._stored = _STORED.validate_python(self._handover.get("snapshot"))
            self.writers = _WRITERS.validate_python(self._handover.get("calls"))
            for writer in self.writers:
                writer.has_ended = False  # or nothing would close it
        except ValidationError:
            self._begin_again()
        return list(self._stored.undelivered)

    def look(
        self, unseen: Collection[str], *, opening: Writer | None = None, closing: Collection[Writer] = ()
    ) -> list[Batch]:
        """Take a snapshot, and say who changed what since the last. Then `closing` closes. `save_calls` must follow."""
        last = self._stored.snapshot
        batches: list[Batch] = []
        assert last is not None
        if self._scanner.is_repository() or not last.is_repository:
            batches, found = self._scan(last, unseen)
            if opening and opening.is_unsure:  # it has not waited for this snapshot
                unseen = {*unseen, opening.agent}
            batches += self._accept(found, self.writers, unseen, closing)
        if self._scanner.is_repository() != last.is_repository:  # `git init`, or `.git` was deleted
            self._begin_again()
        self.writers = [writer for writer in self.writers if writer not in closing]
        self.writers += [writer.in_background() for writer in closing if writer.goes_on and not writer.has_returned]
        return batches

    def save_calls(self, opening: Writer | None = None) -> None:
        """Store the open calls, with one that begins at the last snapshot."""
        if opening:
            self.writers.append(opening)
        self._hand_over("calls", _WRITERS.dump_python(self.writers))

    def peek(self, unseen: Collection[str], not_begun: Writer | None) -> list[Batch]:
        """Take a snapshot while a dialog may be open. It does not count yet, as the call may have begun.

        `not_begun` is a call that surely had not at the last peek, which therefore counts now.
        """
        batches = []
        if not_begun and self._glimpse:
            batches = self._accept(self._glimpse, [one for one in self.writers if one is not not_begun], unseen)
        last = self._stored.snapshot
        if last is not None and self._scanner.is_repository() == last.is_repository:
            saved, found = self._scan(last, unseen)
            batches += saved
            self._glimpse = found if found.differences else None
        return batches

    def delivered(self, batches: Collection[Batch]) -> None:
        self._stored.undelivered = [batch for batch in self._stored.undelivered if batch not in batches]
        self._save()

    def changes(self, batch: Batch) -> tuple[FileChange, ...]:
        """As plugins get them. A file that has gone in one place and come unchanged in another was renamed."""
        gone = {difference.old: difference for difference in batch.differences if difference.new is None}
        sources = {}
        for difference in batch.differences:
            if difference.old is None and difference.new in gone:
                sources[difference.path] = gone.pop(difference.new)
        moved = {source.path for source in sources.values()}
        return tuple(self._change(one, sources.get(one.path)) for one in batch.differences if one.path not in moved)

    def remove(self) -> None:
        self._scanner.close()
        if self._handover:
            self._handover.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _scan(self, last: Snapshot, unseen: Collection[str]) -> tuple[list[Batch], Found]:
        """The next snapshot. What a peek has seen, and is now overwritten, comes before it as a change in doubt."""
        found, glimpse = self._scanner.next(last), self._glimpse
        self._glimpse = None
        if not (glimpse and glimpse.last is last and glimpse.is_overtaken_by(found)):
            return [], found
        writers = [replace(one, is_unsure=one.is_unsure or one.had_dialog) for one in self.writers]
        return self._accept(glimpse, writers, unseen), self._scanner.next(glimpse.snapshot)

    def _accept(
        self, found: Found, writers: list[Writer], unseen: Collection[str], closing: Collection[Writer] = ()
    ) -> list[Batch]:
        """Make a snapshot the last one, and share its changes out among these writers and the person."""
        last, snapshot = found.last, found.snapshot
        if last is not self._stored.snapshot:
            return []
        batches: dict[Authorship, Batch] = {}

        def batch_of(author: Authorship) -> Batch:
            return batches.setdefault(author, Batch(author, [], list(writers), snapshot.head != last.head))

        for difference in found.differences:
            path = f"{self.root}/{difference.path}"
            batch_of(authorship(path, difference.time, writers, unseen, time.time())).differences.append(difference)
        for path in (f"{self.root}/{name}" for name in found.spoilt):
            if (author := authorship(path, None, writers, unseen, time.time())).agents:
                batch_of(author).left_out.append(path)
        for writer in closing:
            author = Authorship((writer.agent,), sure=True)
            if writer.has_returned:
                batch_of(author).goes_on = True
            elif missed := self._missed(writer, found):
                batch_of(author).left_out += missed
        self._stored.snapshot = snapshot
        self._stored.undelivered += batches.values()
        if batches or (snapshot.known, snapshot.head, snapshot.ignored) != (last.known, last.head, last.ignored):
            self._save()
        return list(batches.values())

    def _change(self, difference: Difference, source: Difference | None) -> FileChange:
        earlier = source or difference
        old_path = self.root / source.path if source else None
        old, new = self._version(earlier.old), self._version(difference.new)
        return FileChange(self.root / difference.path, old, new, old_path, earlier.was_committed)

    def _version(self, version: Version | None) -> FileVersion | None:
        if version is None:
            return None
        return FileVersion(version.id, version.mode, partial(self._copies.read, version.id))

    def _missed(self, writer: Writer, found: Found) -> list[str]:
        """The files that a call has named and changed where no snapshot looks."""
        seen = {f"{self.root}/{difference.path}" for difference in found.differences}
        touched = [path for path, stamp in writer.named.items() if path not in seen and stamp_of(path) != stamp]
        return self._scanner.not_followed(touched, found.last)

    def _begin_again(self) -> None:
        self._scanner.close()
        self._stored.snapshot = self._scanner.first()
        self._save()
        self.save_calls()

    def _save(self) -> None:
        self._hand_over("snapshot", _STORED.dump_python(self._stored))

    def _hand_over(self, name: str, part: object) -> None:
        assert self._handover is not None
        self._handover.put(name, part)
