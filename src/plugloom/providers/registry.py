"""The saved providers: one JSON file, which holds no key."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from plugloom import paths
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import Provider
from plugloom.saving import save_file

VERSION = 1


class _Saved(BaseModel):
    version: int
    providers: list[Provider]


def load() -> dict[str, Provider]:
    path = _path()
    try:
        content = json.loads(path.read_bytes().strip() or json.dumps({"version": VERSION, "providers": []}))
        if isinstance(content, dict) and str(content.get("version", VERSION)) != str(VERSION):
            raise ProviderError(f"{path} is from another version of plugloom. Upgrade, or move the file away.")
        return {provider.name: provider for provider in _Saved.model_validate(content).providers}
    except FileNotFoundError:
        return {}
    except ValidationError as error:
        fault = error.errors()[0]
        raise ProviderError(f"{path}: {'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg']}") from None
    except (OSError, ValueError) as error:
        raise ProviderError(f"{path} cannot be read: {error}") from None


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
