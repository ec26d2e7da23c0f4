"""Take the secrets out of options before those are stored, journalled or shown."""

import asyncio
from collections.abc import Collection, Mapping
from typing import Any

from plugloom.model.errors import Refused
from plugloom.providers import option_secrets
from plugloom.runtime import options
from plugloom.runtime.card import Card
from plugloom.store.board import BoardStore


async def put_away(
    card: Card, given: Mapping[str, Any], earlier: Mapping[str, Any], cwd: str, *, own: Collection[str]
) -> dict[str, Any]:
    """The same options, with a name in place of each secret. It overwrites an earlier one whose name is in `own`."""
    fields = options.schema(card)["properties"]
    hidden = dict(given)
    for typed, value in given.items():
        option = typed.replace("-", "_")
        if not fields.get(option, {}).get("secret") or value is None:
            continue
        if not isinstance(value, str):
            raise Refused(f"{card.name}: {typed}: it must be text", field=typed)
        if value.strip() and not option_secrets.is_secret_name(value):
            options.settle(card, given, cwd=cwd, earlier=earlier)  # nothing is kept of options that are refused
            replaced = earlier[option] if earlier.get(option) in own else ""
            hidden[typed] = await asyncio.to_thread(option_secrets.keep, typed, value, replaced)
    return hidden


def names_in(chosen: Mapping[str, Any]) -> list[str]:
    """Of the secrets that these options have in the keyring."""
    return list(filter(option_secrets.is_in_keyring, chosen.values()))


async def forget_unused(store: BoardStore, former: Mapping[str, Any]) -> None:
    """Take the secrets of options that are gone out of the keyring, unless something else has them too."""
    for name in names_in(former):
        if not store.holders(name) and not store.remembers(name):
            await asyncio.to_thread(option_secrets.forget, name)
