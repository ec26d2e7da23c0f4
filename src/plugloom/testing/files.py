"""Get a plugin out of its file."""

from pathlib import Path

from plugloom.host.loading import Source
from plugloom.model.errors import Refused
from plugloom.runtime.plugin import Plugin


def load(file: Path | str) -> type[Plugin]:
    """The plugin in a file, loaded and checked as the host does it. Raises `Refused` with the host's words."""
    card = Source(Path(file).stem, "", Path(file)).load()
    if card.plugin is None:
        raise Refused(f"{card.error}\n{card.traceback}".strip())
    return card.plugin
