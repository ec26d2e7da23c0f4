"""Secrets, kept by the operating system or named by an environment variable. Never in a file of ours."""

import os
import re
import string
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from plugloom.launch.environment import WITHHELD
from plugloom.providers.errors import ProviderError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "plugloom"
_NO_KEYRING = "Put the key in an environment variable and give its name instead."

terminal_environment: Callable[[], Mapping[str, str]] = dict
"""The host sets this, as its own environment holds no keys. A command already runs in the person's terminal."""


def trimmed(key: str) -> str:
    """Without the white space and the invisible marks that a paste brings along."""
    return key.strip(string.whitespace + "\u00a0\u200b\u3000\ufeff")


def from_env(variable: str, agent_env: Mapping[str, str] | None = None) -> str:
    """From the agent's environment, this process's, or else a new terminal's. This can block."""
    # The name is not echoed unless it looks like one: people paste the key itself here.
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise ProviderError("Give the variable's name, such as LAB_KEY, and not its value.", field="key_env")
    for env in _environments(agent_env):
        key = trimmed(env.get(variable, ""))
        if key and key != WITHHELD:
            return key
    named = variable if variable.isupper() or len(variable) < 20 else "of that name"
    raise ProviderError(f"The environment variable {named} is not set, or is empty.", "key-missing", field="key_env")


def available() -> bool:
    return _backend() is not None


def require_keyring() -> None:
    """Raise now what `store` would raise, before the person is asked to type anything."""
    with _keyring():
        pass


def store(account: str, secret: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(SERVICE, account, secret)


def load(account: str) -> str:
    with _keyring() as keyring:
        secret = keyring.get_password(SERVICE, account)
    if not secret:
        raise ProviderError(f"The keyring no longer holds the key of {account}. Give it again.", "key-missing")
    return secret


def forget(account: str) -> None:
    with _keyring() as keyring:
        if keyring.get_password(SERVICE, account) is not None:
            keyring.delete_password(SERVICE, account)


def _environments(agent_env: Mapping[str, str] | None) -> Iterator[Mapping[str, str]]:
    yield agent_env or {}
    yield os.environ
    yield terminal_environment()  # last, as it starts the person's shell


@contextmanager
def _keyring() -> Iterator["KeyringBackend"]:
    backend = _backend()
    if backend is None:
        raise ProviderError(f"There is no keyring here to keep a key in, as over SSH. {_NO_KEYRING}", "no-keyring")
    try:
        yield backend
    except Exception as error:  # backends let D-Bus and Keychain errors through
        raise ProviderError(
            f"The keyring is locked or not answering ({type(error).__name__}). {_NO_KEYRING}", "no-keyring"
        ) from None


def _backend() -> "KeyringBackend | None":
    import keyring  # slow to import, and most providers need no key

    chosen = keyring.get_keyring()
    backends: list[KeyringBackend] = getattr(chosen, "backends", [chosen])
    for backend in backends:
        # A backend whose service has gone raises here. Those below 1 discard the secret or write it to a file.
        with suppress(RuntimeError):
            if backend.priority >= 1:
                return backend
    return None
