"""pi's session files."""

from collections.abc import Iterator
from pathlib import Path

from plugloom.adapters.common.records import Json, Reader, Said

from .calls import messages


class PiReader(Reader):
    def read(self, record: Json) -> Iterator[Said]:
        if record.get("type") == "message":
            yield from map(Said, messages([record["message"]], Path()))
