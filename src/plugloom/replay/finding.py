"""Find past conversations, with the help of the adapters that can read them."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from plugloom import adapters
from plugloom.adapters.common.history import Conversation, History
from plugloom.host.places import Place, place_of


@dataclass(frozen=True, slots=True)
class Found:
    cli: str
    history: History
    conversation: Conversation
    place: Place


@cache
def histories() -> dict[str, History]:
    return {adapter.name: history for adapter in adapters.every() if (history := adapter.history())}


def usual_places() -> list[Path]:
    return [place for history in histories().values() for place in history.places()]


def uncounted() -> list[str]:
    """The CLIs that the person seems to use, and whose conversations cannot be read."""
    unread = [adapter for adapter in adapters.every() if adapter.name not in histories()]
    used = [one for one in unread if shutil.which(one.program or one.name) or (Path.home() / f".{one.name}").is_dir()]
    return sorted((adapter.title for adapter in used), key=str.lower)


def find(places: Iterable[Path], since: float = 0) -> tuple[list[Found], int]:
    """The conversations changed since a time, newest first; and how many files were no CLI's."""
    found, others, place_once = [], 0, cache(place_of)
    for file in dict.fromkeys(file for place in places for file in _files(place.absolute())):
        with suppress(OSError):
            if not file.is_file() or _changed(file) < since:
                continue
            for cli, history in histories().items():
                if (held := history.conversations(file)) is not None:
                    found += [Found(cli, history, one, place_once(one.cwd)) for one in held if one.changed >= since]
                    break
            else:
                others += 1
    return sorted(found, key=lambda one: -one.conversation.changed), others


def within(folder: Path, found: Iterable[Found]) -> list[Found]:
    """Those held in or below a folder, or in the same place in another worktree of its project."""
    inner = _in_main_checkout(folder, place_of(folder))
    return [
        one
        for one in found
        if one.conversation.cwd.is_relative_to(folder)
        or _in_main_checkout(one.conversation.cwd, one.place).is_relative_to(inner)
    ]


def _in_main_checkout(folder: Path, place: Place) -> Path:
    if not folder.is_relative_to(place.root):
        return folder
    return place.project / folder.relative_to(place.root)


def _files(place: Path) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    for folder, inside, names in os.walk(place):
        inside[:] = [name for name in inside if f"{name}.jsonl" not in names]  # those go with their conversation
        yield from (Path(folder, name) for name in names if name.endswith((".jsonl", ".db")))


def _changed(file: Path) -> float:
    """A database's latest writes may be in its log alone."""
    return max(one.stat().st_mtime for one in (file, Path(f"{file}-wal")) if one.exists())
