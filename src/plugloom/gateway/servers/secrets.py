"""A server's secrets live in the keyring or in the environment. Where one was, the saved file says `[masked]`."""

import json
import os
import re
from collections.abc import Mapping

from plugloom.launch.environment import WITHHELD, looks_secret
from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.providers import keys
from plugloom.providers.errors import ProviderError

from .spec import Server

MASKED = "[masked]"

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}", re.ASCII)
_BORROWED = re.compile(rf"((authorization: *)?(bearer|basic|token) +)?{_VARIABLE.pattern}", re.ASCII | re.IGNORECASE)


def seal(name: str, server: Server) -> Server:
    """The server as it may be saved. With a keyring, every header and variable goes there, secret or not."""
    has_keyring = keys.available()
    hidden: dict[str, str] = {}
    variables: set[str] = set()

    def hide(place: str, text: str) -> str:
        variables.update(found[1] for found in _VARIABLE.finditer(text))
        kind, _, key = place.partition(".")
        flag = server.command[int(key) - 1] if kind == "command" and key != "0" else ""
        literal, named = _BORROWED.sub("", text), kind in ("headers", "env")
        if not mask_secrets(f"{flag} {literal}").endswith(literal):
            shown = MASKED if named or literal == mask_secrets(literal) else mask_secrets(text)
        elif named and text and literal == text and (has_keyring or looks_secret(key)):
            shown = MASKED
        else:
            return text
        hidden[place] = text
        return shown

    sealed = server.with_texts(hide)
    if hidden:
        try:
            keys.store(account(name), json.dumps(hidden))
        except ProviderError:
            raise Refused(
                f"There is no open keyring here to keep {_spoken(next(iter(hidden)))} in. Put the secret in an "
                "environment variable, and write '${VARIABLE}' in its place, in single quotes."
            ) from None
    return sealed.model_copy(update={"variables": sorted(variables)})


def unseal(name: str, server: Server, env: Mapping[str, str]) -> tuple[Server, list[str]]:
    """The server as it is to be started, and the values that must never be shown."""
    hidden: dict[str, str] = {}
    if places(server):
        try:
            hidden = json.loads(keys.load(account(name)))
        except ProviderError:
            raise Refused(
                "The keyring is locked, or no longer holds its secrets. Unlock it, or add it again."
            ) from None
    secrets = [text for place, text in hidden.items() if looks_secret(place) or text != mask_secrets(text)]

    def value_of(found: re.Match[str]) -> str:
        variable, default = found.groups()
        own = env.get(variable, WITHHELD)
        value = (os.environ.get(variable) if own == WITHHELD else own) or default
        if value is None:
            raise Refused(f"The variable {variable} was not set when the agent started. Set it, and start it again.")
        secrets.extend([value] * looks_secret(variable))
        return str(value)

    def reveal(place: str, text: str) -> str:
        return _VARIABLE.sub(value_of, hidden.get(place, text) if MASKED in text else text)

    return server.with_texts(reveal), secrets


def places(server: Server) -> list[str]:
    """What the keyring holds of a saved server."""
    found: dict[str, str] = {}
    server.with_texts(found.setdefault)
    return [place for place, text in found.items() if MASKED in text]


def forget(name: str) -> None:
    keys.forget(account(name))


def account(name: str) -> str:
    return f"mcp/{name}"


def _spoken(place: str) -> str:
    kind, _, key = place.partition(".")
    spoken = {"headers": f"the header {key}", "env": f"the variable {key}", "command": f"argument {key}"}
    return spoken.get(kind, "the secret in its address")
