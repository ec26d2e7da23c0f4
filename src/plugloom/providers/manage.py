"""Add, test again and remove providers, alike for the command line and the canvas."""

import asyncio
import re
from collections.abc import Sequence

from plugloom.providers import keys, registry
from plugloom.providers.errors import ProviderError
from plugloom.providers.presets import preset_url
from plugloom.providers.probe import probe
from plugloom.providers.provider import NAME, Found, Provider


async def try_address(
    url: str, *, key: str | None = None, key_env: str | None = None, models: Sequence[str] = ()
) -> Found:
    """Test an address, or a preset by its name, and save nothing."""
    if key and key_env:
        raise ProviderError("Give a key or the name of a variable that holds it, not both.")
    return await probe(preset_url(url) or url, keys.from_env(key_env) if key_env else key, models)


async def add(
    name: str,
    url: str,
    *,
    key: str | None = None,
    key_env: str | None = None,
    models: Sequence[str] = (),
    replace: bool = False,
) -> Provider:
    """Save a provider if it passes the test. `key` goes to the keyring."""
    if not re.fullmatch(NAME, name, re.ASCII):
        raise ProviderError("A provider's name comes first, and is up to 64 letters, digits, dots and dashes.")
    found = await try_address(url, key=key, key_env=key_env, models=models)
    provider = Provider(**dict(found), name=name, unlisted=list(models), key_env=key_env or None, key_stored=bool(key))
    await asyncio.to_thread(_save, provider, key, replace)
    return provider


async def retest(name: str) -> Provider:
    """Test a saved provider. A pass brings its APIs and models up to date; a failure changes nothing."""
    provider = registry.get(name)
    found = await probe(provider.url, await asyncio.to_thread(provider.key), provider.unlisted)
    if found.url != provider.url:
        raise ProviderError(f"{name} has moved from {provider.url} to {found.url}. Add it again.", "unreachable")
    tested = provider.model_copy(update=dict(found))
    await asyncio.to_thread(_update, provider, tested)
    return tested


def remove(name: str) -> str | None:
    """Forget a provider and its key. Returns a warning if the key had to stay in the keyring."""
    with registry.editing() as saved:
        provider = registry.get(name)
        del saved[name]
    return _forget_key(provider)


def _save(provider: Provider, key: str | None, replace: bool) -> None:
    with registry.editing() as saved:
        old = saved.get(provider.name)
        if old and old.url != provider.url and not replace:
            raise ProviderError(f"{old.name} is already {old.url}. Choose another name, or pass --replace.", "exists")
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
