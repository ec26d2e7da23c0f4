"""A server's secrets live in the keyring or in the environment. Where one was, the saved file says `[masked]`."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from plugloom.launch.environment import looks_secret
from plugloom.launch.login import terminal_environment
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
        literal, named = _BORROWED.sub("", text), kind in ("headers", "env", "client_secret")
        if not mask_secrets(f"{flag} {literal}").endswith(literal):
            shown = MASKED if named or literal == mask_secrets(literal) else mask_secrets(text)
        elif named and text and literal == text and (has_keyring or looks_secret(key or kind)):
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
            place = next(iter(hidden))
            raise Refused(
                f"There is no open keyring here to keep {_spoken(place)} in. Put the secret in an "
                "environment variable, and write ${VARIABLE} in its place.",
                field=place.partition(".")[0],
            ) from None
    return sealed.model_copy(update={"variables": sorted(variables)})


def unseal(name: str, server: Server, env: Mapping[str, str]) -> tuple[Server, list[str]]:
    """The server as it is to be started, and the values that must never be shown."""
    hidden = _load(name, server)
    secrets = [text for place, text in hidden.items() if looks_secret(place) or text != mask_secrets(text)]

    of_terminal = cache(lambda: terminal_environment(Path.home()))

    def value_of(found: re.Match[str]) -> str:
        variable, default = found.groups()
        value = env.get(variable) or default
        if value is None:
            value = of_terminal().get(variable) or None
        if value is None:
            raise Refused(f"The variable {variable} was not set when the agent started. Set it, and start it again.")
        if looks_secret(variable):
            secrets.append(value)
        return str(value)

    def reveal(place: str, text: str) -> str:
        return _VARIABLE.sub(value_of, hidden.get(place, text) if MASKED in text else text)

    return server.with_texts(reveal), secrets


def carry_over(name: str, earlier: Server, edited: Server) -> Server:
    """An edited server, with the earlier one's secret wherever a text still says `[masked]`."""
    if not places(edited):
        return edited
    hidden, shown = _load(name, earlier), _texts(earlier)
    unused = [place for place in places(earlier) if place in hidden]

    def restore(place: str, text: str) -> str:
        if MASKED not in text:
            return text
        label = _label(edited, place)
        for old in unused:
            kept = re.fullmatch("(.*)".join(map(re.escape, shown[old].split(MASKED))), hidden[old], re.DOTALL)
            if _label(earlier, old) == label and kept and len(kept.groups()) == text.count(MASKED):
                unused.remove(old)
                return "".join(map(str.__add__, text.split(MASKED), (*kept.groups(), "")))
        raise Refused(f"No secret is saved for {_spoken(place)}. Type it again.", field=place.partition(".")[0])

    return edited.with_texts(restore)


def places(server: Server) -> list[str]:
    """What the keyring holds of a saved server."""
    return [place for place, text in _texts(server).items() if MASKED in text]


def forget(name: str) -> None:
    keys.forget(account(name))


def account(name: str) -> str:
    return f"mcp/{name}"


def _load(name: str, server: Server) -> dict[str, str]:
    if not places(server):
        return {}
    try:
        return dict(json.loads(keys.load(account(name))))
    except ProviderError:
        raise Refused("The keyring is locked, or no longer holds its secrets. Unlock it, or type them again.") from None


def _texts(server: Server) -> dict[str, str]:
    found: dict[str, str] = {}
    server.with_texts(found.setdefault)
    return found


def _label(server: Server, place: str) -> str:
    """What a secret is known by across an edit. An argument may move, so it goes by the text before the secret."""
    kind, _, key = place.partition(".")
    if kind != "command":
        return place
    before = server.command[int(key)].partition(MASKED)[0]
    return f"command {before or server.command[int(key) - 1]}"


def _spoken(place: str) -> str:
    kind, _, key = place.partition(".")
    spoken = {"headers": f"the header {key}", "env": f"the variable {key}", "command": f"argument {key}"}
    spoken["client_secret"] = "the OAuth client's secret"
    return spoken.get(kind, "the secret in its address")
