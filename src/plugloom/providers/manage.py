"""Add, edit, test again and remove providers, alike for the command line and the canvas."""

import asyncio
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from plugloom.providers import address, keys, registry
from plugloom.providers.errors import ProviderError
from plugloom.providers.presets import preset_url
from plugloom.providers.probe import probe
from plugloom.providers.provider import NAME, Found, Provider


async def try_address(
    url: str, *, key: str | None = None, key_env: str | None = None, models: Sequence[str] = ()
) -> Found:
    """Test an address, or a preset by its name, and save nothing."""
    key, key_env = keys.trimmed(key or ""), (key_env or "").strip()
    if key and key_env:
        raise ProviderError("Give a key or the name of a variable that holds it, not both.", field="key")
    try:
        if key_env:
            key = await asyncio.to_thread(keys.from_env, key_env)
        return await probe(preset_url(url) or url, key, _names(models))
    except ProviderError as error:
        if key_env and error.field == "key":
            error.field = "key_env"
        raise


async def add(
    name: str,
    url: str,
    *,
    key: str | None = None,
    key_env: str | None = None,
    models: Sequence[str] = (),
    replace: bool = False,
) -> Provider:
    """Save a provider if it passes the test. `key` goes to the keyring.

    At the address that it already has, it keeps its models, and its key or variable unless another is given.
    """
    name, url = name.strip(), preset_url(url) or url
    if not re.fullmatch(NAME, name, re.ASCII):
        raise ProviderError("A provider's name is up to 64 letters, digits, dots and dashes.", field="name")
    old = registry.load().get(name)
    if old and _is_at(old, url):
        models = [*old.unlisted, *models]
        key, key_env = await _given_or_kept(old, key, key_env)
    return await _test_and_save(name, url, key, key_env, models, replace)


async def edit(
    name: str,
    *,
    url: str | None = None,
    key: str | None = None,
    key_env: str | None = None,
    models: Sequence[str] | None = None,
    forget_key: bool = False,
) -> Provider:
    """Change what is given and keep the rest, if the provider then passes the test. An empty `key_env` unsets it."""
    old = registry.get(name)
    if url is None:
        url = old.url
    url = preset_url(url) or url
    if key_env is not None:
        old = old.model_copy(update={"key_env": None})
    if not forget_key:
        if old.key_stored and not _has_key(key, key_env) and _host(address.candidates(url)[0]) != _host(old.url):
            raise ProviderError("A saved key is not sent to another host. Give the key again.", "key-missing")
        key, key_env = await _given_or_kept(old, key, key_env)
    return await _test_and_save(name, url, key, key_env, old.unlisted if models is None else models, replace=True)


async def retest(name: str) -> Provider:
    """Test a saved provider. A pass brings its APIs and models up to date; a failure changes nothing."""
    provider = registry.get(name)
    found = await probe(provider.url, await asyncio.to_thread(provider.key), provider.unlisted)
    if found.url != provider.url:
        raise ProviderError(f"{name} has moved from {provider.url} to {found.url}. Add it again.", "unreachable")
    tested = provider.model_copy(update=dict(found))
    await asyncio.to_thread(_update, provider, tested)
    return tested


def remove(name: str, users: Sequence[str] = ()) -> str | None:
    """Forget a provider and its key. Returns a warning if it has users, or if the key had to stay in the keyring."""
    with registry.editing() as saved:
        provider = registry.get(name)
        del saved[name]
    warnings = []
    if users:
        warnings.append(f"{name} is still used by {', '.join(users)}. Give each of them another provider.")
    if stuck := _forget_key(provider):
        warnings.append(stuck)
    return " ".join(warnings) or None


def _names(models: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(model.strip() for model in models if model.strip()))


def _is_at(provider: Provider, typed: str) -> bool:
    """Whether an address may mean this provider's. `localhost` and `127.0.0.1` are one host."""

    def parts(url: str) -> tuple[object, ...]:
        return _host(url), urlsplit(url).port, urlsplit(url).path

    return parts(provider.url) in map(parts, address.candidates(typed))


def _host(url: str) -> tuple[str, str | None]:
    parts = urlsplit(url)
    return parts.scheme, "localhost" if address.is_loopback(url) else parts.hostname


def _has_key(key: str | None, key_env: str | None) -> bool:
    return bool(keys.trimmed(key or "") or (key_env or "").strip())


async def _given_or_kept(old: Provider, key: str | None, key_env: str | None) -> tuple[str | None, str | None]:
    """The key and the variable, of which at most one is set."""
    if _has_key(key, key_env):
        return key, key_env
    if old.key_env:
        return None, old.key_env
    return await asyncio.to_thread(old.key), None


async def _test_and_save(
    name: str, url: str, key: str | None, key_env: str | None, models: Sequence[str], replace: bool
) -> Provider:
    key, key_env = keys.trimmed(key or ""), (key_env or "").strip() or None
    found = await try_address(url, key=key, key_env=key_env, models=models)
    provider = Provider(**dict(found), name=name, unlisted=_names(models), key_env=key_env, key_stored=bool(key))
    await asyncio.to_thread(_save, provider, key, replace)
    return provider


def _save(provider: Provider, key: str | None, replace: bool) -> None:
    with registry.editing() as saved:
        old = saved.get(provider.name)
        if old and old.url != provider.url and not replace:
            raise ProviderError(f"{old.name} is already {old.url}. Choose another name.", "exists")
        if key:
            keys.store(provider.key_account, key)
        saved[provider.name] = provider
    if old and not (key and old.key_account == provider.key_account):
        _forget_key(old)


def _update(before: Provider, after: Provider) -> None:
    with registry.editing() as saved:
        if saved.get(before.name) == before:  # else it was changed or removed during the test
            saved[after.name] = after


def _forget_key(provider: Provider) -> str | None:
    try:
        if provider.key_stored:
            keys.forget(provider.key_account)
    except ProviderError:
        return f"The keyring cannot be reached from here, so it still holds {provider.key_account!r}."
    return None
