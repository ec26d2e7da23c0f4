"""A project's own arrows file. A cloned repository is a stranger's, so the file acts only as the person last saw it."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from plugloom.model.errors import Refused
from plugloom.model.jsonc import strict_json
from plugloom.store.board import BoardStore

from .places import Place

Json = dict[str, Any]

PROJECT_FILE = ".plugloom/arrows.json"
MAX_BYTES = 1 << 16
_STORED = "trusted"


@dataclass(frozen=True)
class ProjectFile:
    place: Place
    arrows: Json
    """Options by card, as written."""
    digest: str

    @property
    def path(self) -> Path:
        return self.place.root / PROJECT_FILE


class Trust:
    """One content for each worktree. It counts in all of the project's, so a new worktree needs no new consent."""

    def __init__(self, store: BoardStore) -> None:
        self._store = store

    def covers(self, file: ProjectFile) -> bool:
        return file.digest in self._digests().get(str(file.place.project), {}).values()

    def grant(self, file: ProjectFile) -> None:
        digests = self._digests()
        digests.setdefault(str(file.place.project), {})[str(file.place.root)] = file.digest
        self._store.put(_STORED, digests)

    def revoke(self, project: Path) -> bool:
        """False if it was not trusted."""
        digests = self._digests()
        if digests.pop(str(project), None) is None:
            return False
        self._store.put(_STORED, digests)
        return True

    def _digests(self) -> dict[str, dict[str, str]]:
        """By project, and then by worktree."""
        return dict(self._store.get(_STORED, {}))


def read(place: Place) -> ProjectFile | None:
    """Read once, so that what is trusted is what is used."""
    path = place.root / PROJECT_FILE
    try:
        if not path.is_file():
            return None
        if path.stat().st_size > MAX_BYTES:
            raise Refused(f"{path} is over {MAX_BYTES >> 10} KB.")
        data = path.read_bytes()
        text = strict_json(data.decode("utf-8-sig"))
        content = json.loads(text) if text.strip() else {}
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"{path} cannot be read: {error}.") from None
    return ProjectFile(place, _arrows(content, path), sha256(data).hexdigest())


def _arrows(content: object, path: Path) -> Json:
    match content:
        case {"arrows": dict(arrows)}:
            return arrows
        case {"arrows": list(names)} if all(isinstance(name, str) for name in names):
            return {name: {} for name in names}
        case dict() if not content:
            return {}
    raise Refused(f'{path} must look like {{"arrows": {{"caveman": {{"level": "lite"}}}}}}.')
