"""Options of cards that are secrets. An arrow holds only a name: `secret:ID` in the keyring, or `env:VARIABLE`."""

import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from plugloom import paths
from plugloom.model.errors import Refused

from . import keys
from .errors import ProviderError

_NAME = re.compile(r"(secret|env):(\w+)", re.ASCII)


def is_secret_name(value: str) -> bool:
    """Whether the value of a secret option is only its name, as it is once the arrow has been drawn."""
    return _NAME.fullmatch(value.strip()) is not None


def read_secret(value: str, env: Mapping[str, str] | None = None) -> str:
    """What a secret option stands for. `env` is looked at first for a variable. It blocks, and may raise `Refused`."""
    named = _NAME.fullmatch(value.strip())
    if named is None:
        return value
    if named[1] == "env":
        return keys.from_env(named[2], env)
    return keys.load(_account(named[2]))


def is_in_keyring(value: object) -> bool:
    return isinstance(value, str) and is_secret_name(value) and value.startswith("secret:")


def keep(option: str, value: str, instead_of: str = "") -> str:
    """Put a value into the keyring, and return its name: a new one, or that of the value it replaces. This blocks."""
    id = instead_of.removeprefix("secret:") or secrets.token_hex(4)
    try:
        keys.store(_account(id), value)
    except ProviderError:
        raise Refused(
            f"{option} is a secret, and there is no keyring to keep it in, or it is locked. "
            f"Export it as a variable in your shell's profile, and write {option}=env:NAME.",
            field=option,
        ) from None
    if _account(id) not in accounts():
        list_file().parent.mkdir(parents=True, exist_ok=True)
        with list_file().open("a") as listed:
            print(id, file=listed)
    return f"secret:{id}"


def forget(name: str) -> None:
    """If the keyring is locked, the value stays for `plugloom uninstall`. This blocks."""
    with suppress(ProviderError):
        keys.forget(_account(name.removeprefix("secret:")))


def list_file() -> Path:
    """It holds the ids, as a keyring cannot be asked for them."""
    return paths.config_dir() / "secret-ids"


def accounts() -> list[str]:
    """Those in the keyring, for `plugloom uninstall`."""
    ids = list_file().read_text().split() if list_file().is_file() else []
    return list(map(_account, ids))


def _account(id: str) -> str:
    return f"option/{id}"
