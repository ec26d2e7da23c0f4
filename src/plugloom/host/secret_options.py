"""Take the secrets out of options before those are stored, journalled or shown."""

import asyncio
from collections.abc import Mapping
from typing import Any

from plugloom.model.errors import Refused
from plugloom.providers import option_secrets
from plugloom.runtime import options
from plugloom.runtime.card import Card


async def put_away(card: Card, given: Mapping[str, Any], earlier: Mapping[str, Any], cwd: str) -> dict[str, Any]:
    """The same options, with a name in place of each secret."""
    fields = options.schema(card)["properties"]
    hidden = dict(given)
    for typed, value in given.items():
        if not fields.get(typed.replace("-", "_"), {}).get("secret") or value is None:
            continue
        if not isinstance(value, str):
            raise Refused(f"{card.name}: {typed}: it must be text", field=typed)
        if value.strip() and not option_secrets.is_secret_name(value):
            options.settle(card, given, cwd=cwd, earlier=earlier)  # nothing is kept of options that are refused
            hidden[typed] = await asyncio.to_thread(option_secrets.keep, typed, value)
    return hidden
