"""Read a server's model list, and pick from it."""

from contextlib import suppress
from typing import Any

from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import Model, Provider
from plugloom.providers.wire import Reply, Wire

# Each server has its own word for the context size. The size that it runs with comes before the model's largest.
_CONTEXT_FIELDS = (
    "n_ctx",
    "max_model_len",
    "loaded_context_length",
    "context_length",
    "context_window",
    "max_input_tokens",
)
# Ollama and LM Studio give it only in a list of their own, and only for loaded models. `owned_by` tells them apart.
_OWN_LISTS = {"library": ("/api/ps", "models"), "organization_owner": ("/api/v0/models", "data")}


async def read_list(wire: Wire, reply: Reply) -> list[Model] | None:
    """The models in a reply to `GET /models`, or None if it is not a model list."""
    body = reply.json
    if reply.status != 200 or not (isinstance(body, list) or (isinstance(body, dict) and "data" in body)):
        return None
    listed = body if isinstance(body, list) else body["data"] or []  # an empty Ollama says null
    entries = _by_id(listed)
    if listed and not entries:
        return None
    loaded = await _loaded(wire, reply.url, [entry.get("owned_by") for entry in entries.values()])
    return [Model(id=name, context=_context(loaded.get(name, {})) or _context(it)) for name, it in entries.items()]


def with_unlisted(listed: list[Model], unlisted: list[str]) -> list[Model]:
    known = {model.id for model in listed}
    return [*listed, *(Model(id=name) for name in dict.fromkeys(unlisted) if name not in known)]


async def current(provider: Provider, key: str | None) -> list[Model]:
    """The server's models now: people load others all day. The saved ones if it is too busy to say."""
    try:
        async with Wire(provider.url, key, seconds=3) as wire:
            reply = await wire.send(f"{provider.url}/models")
            if reply.status == 401 and (refusal := wire.refusal(reply)):
                raise refusal
            listed = await read_list(wire, reply)
    except ProviderError as error:
        if error.cause != "timeout":
            raise ProviderError(f"Provider {provider.name}: {error}", error.cause) from None
        listed = None
    return provider.models if listed is None else with_unlisted(listed, provider.unlisted)


def choices(models: list[Model]) -> list[Model]:
    """Those that can hold a conversation. LM Studio, for one, always lists an embedding model too."""
    return [model for model in models if "embed" not in model.id.lower()] or models


def pick(provider: str, models: list[Model], wanted: str | None) -> Model:
    offered = choices(models)
    if not offered:
        raise ProviderError(f"Provider {provider} has no models now. Load or download one.", "no-models")
    names = ", ".join(model.id for model in offered[:20]) + (", …" if len(offered) > 20 else "")
    if wanted is None:
        if len(offered) == 1:
            return offered[0]
        raise ProviderError(f"Provider {provider} has several models. Name one with plugloom's --model: {names}")
    by_id = {model.id: model for model in models}
    if found := by_id.get(wanted) or by_id.get(f"{wanted}:latest"):
        return found
    raise ProviderError(f"Provider {provider} has no model {wanted!r}. It has: {names}")


async def _loaded(wire: Wire, list_url: str, owners: list[object]) -> dict[str, dict[str, Any]]:
    for owner, (path, field) in _OWN_LISTS.items():
        if owner in owners:
            with suppress(ProviderError):
                body = (await wire.send(list_url.removesuffix("/v1/models") + path)).json
                return _by_id(body.get(field)) if isinstance(body, dict) else {}
    return {}


def _by_id(entries: object) -> dict[str, dict[str, Any]]:
    if not isinstance(entries, list):
        return {}
    named = ((entry.get("id") or entry.get("model"), entry) for entry in entries if isinstance(entry, dict))
    return {name: entry for name, entry in named if isinstance(name, str) and name and name.isprintable()}


def _context(entry: dict[str, Any]) -> int | None:
    meta = entry.get("meta")
    facts = entry | meta if isinstance(meta, dict) else entry
    return next((size for field in _CONTEXT_FIELDS if type(size := facts.get(field)) is int and size > 0), None)
