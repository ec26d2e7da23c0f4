"""The saved providers: one JSON file, which holds no key."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from plugloom import paths
from plugloom.model.errors import Refused
from plugloom.model.saved import VERSION, read_saved
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import Provider
from plugloom.saving import save_file


class _Saved(BaseModel):
    version: int
    providers: list[Provider]


def load() -> dict[str, Provider]:
    try:
        saved = read_saved(_path(), _Saved)
    except Refused as refusal:
        raise ProviderError(str(refusal)) from None
    if saved is None:
        return {}
    return {provider.name: provider for provider in saved.providers}


def get(name: str) -> Provider:
    saved = load()
    if name not in saved:
        known = f"Saved: {', '.join(saved)}." if saved else "Add one with `plugloom providers add NAME URL`."
        raise ProviderError(f"No provider is named {name!r}. {known}", "unknown")
    return saved[name]


@contextmanager
def editing() -> Iterator[dict[str, Provider]]:
    """The providers, to change in place. The lock keeps the command line and the canvas from undoing each other."""
    path = _path().resolve()  # it may be a link into the person's dotfiles
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield (saved := load())
            content = _Saved(version=VERSION, providers=list(saved.values()))
            save_file(path, content.model_dump_json(indent=2, exclude_defaults=True) + "\n", private=True)
        finally:
            os.close(folder)
    except OSError as error:
        raise ProviderError(f"{path} cannot be written: {error.strerror}") from None


def _path() -> Path:
    return paths.config_dir() / "providers.json"
