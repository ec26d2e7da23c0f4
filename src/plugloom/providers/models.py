"""Read a server's model list, and pick from it."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import Model, Provider
from plugloom.providers.wire import Reply, Wire

Entry = dict[str, Any]

# Each server has its own word for the context size. The size that it runs with comes before the model's largest.
_CONTEXT_FIELDS = (
    "n_ctx",
    "max_model_len",
    "loaded_context_length",
    "context_length",
    "context_window",
    "max_input_tokens",
)
_MOST_PAGES = 100


async def read_list(wire: Wire, reply: Reply) -> list[Model] | None:
    """The models in a reply to `GET /models` and in its further pages, or None if it is not a model list."""
    body = reply.json
    if reply.status != 200 or not (isinstance(body, list) or (isinstance(body, dict) and "data" in body)):
        return None
    listed = body if isinstance(body, list) else body["data"] or []  # an empty Ollama says null
    entries = _by_id(listed)
    if listed and not entries:
        return None
    entries |= await _further_pages(wire, reply)
    loaded = await _loaded(wire, reply.url.removesuffix("/models"), list(entries.values()))
    return [Model(id=name, context=_context(loaded.get(name, {})) or _context(it)) for name, it in entries.items()]


async def is_forwarded(provider: Provider, key: str | None, model: str) -> bool:
    """Whether Ollama passes this model's text on to another host. A copy of a cloud model can have any name."""
    if model.endswith((":cloud", "-cloud")):
        return True
    async with Wire(provider.url, key, seconds=10) as wire:
        try:
            reply = await wire.send(f"{provider.url.removesuffix('/v1')}/api/tags")
        except ProviderError as error:
            if error.cause == "not-a-model-server":  # some servers hang up on a path that they lack
                return False
            raise
    if reply.failed:
        return True  # it cannot say
    names = (model.lower(), f"{model.lower()}:latest")
    tags = _listed_in(reply, "models")
    return any(tag.get("remote_host") for name, tag in tags.items() if name.lower() in names)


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
        if error.cause not in ("timeout", "refused"):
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
    names = ", ".join(model.id for model in offered[:20])
    if len(offered) > 20:
        names += ", …"
    if wanted is None:
        if len(offered) == 1:
            return offered[0]
        raise ProviderError(f"Provider {provider} has several models. Name one of: {names}", field="model")
    by_id = {model.id: model for model in models}
    if found := by_id.get(wanted) or by_id.get(f"{wanted}:latest"):
        return found
    raise ProviderError(f"Provider {provider} has no model {wanted!r}. It has: {names}", field="model")


async def _further_pages(wire: Wire, first: Reply) -> dict[str, Entry]:
    """Anthropic gives 20 models at a time."""
    entries: dict[str, Entry] = {}
    page = first
    for _ in range(_MOST_PAGES):
        listed = _listed_in(page, "data")
        if not listed or not page.json.get("has_more"):
            return entries
        last = page.json.get("last_id") or list(listed)[-1]
        page = await wire.send_patiently(f"{first.url}?{urlencode({'after_id': last, 'limit': 1000})}")
        if page.status != 200:
            raise ProviderError(f"{wire.host} broke off its list of models ({page.complaint}).", "refused")
        if last in _listed_in(page, "data"):  # the server ignores the cursor
            return entries
        entries |= _listed_in(page, "data")
    raise ProviderError(f"{wire.host} lists more than {_MOST_PAGES} pages of models.", "refused")


async def _loaded(wire: Wire, base: str, entries: list[Entry]) -> dict[str, Entry]:
    """Ollama and LM Studio give a context size only in a list of their own, and only for loaded models."""
    if any(entry.get("owned_by") == "organization_owner" for entry in entries):
        path, field = "/api/v0/models", "data"
    elif not any(map(_context, entries)) and any("owned_by" in entry for entry in entries):
        path, field = "/api/ps", "models"  # Ollama's owners can be anybody, so only asking tells
    else:
        return {}
    with suppress(ProviderError, TimeoutError):
        async with asyncio.timeout(2):
            return _listed_in(await wire.send(base.removesuffix("/v1") + path), field)
    return {}


def _listed_in(reply: Reply, field: str) -> dict[str, Entry]:
    if not isinstance(reply.json, dict):
        return {}
    return _by_id(reply.json.get(field))


def _by_id(entries: object) -> dict[str, Entry]:
    if not isinstance(entries, list):
        return {}
    named = ((entry.get("id") or entry.get("model"), entry) for entry in entries if isinstance(entry, dict))
    return {name: entry for name, entry in named if isinstance(name, str) and name and name.isprintable()}


def _context(entry: Entry) -> int | None:
    meta = entry.get("meta")
    facts = entry | meta if isinstance(meta, dict) else entry
    for field in _CONTEXT_FIELDS:
        if type(size := facts.get(field)) is int and size > 0:
            return size
    status = entry.get("status")
    if isinstance(status, dict) and isinstance(status.get("args"), list):
        return _context_in_arguments(" ".join(map(str, status["args"])))
    return None


def _context_in_arguments(line: str) -> int | None:
    """llama.cpp's router lists a model that is not loaded with the arguments that it will start it with."""

    def number(flags: str) -> int:
        given = re.findall(rf" (?:{flags})[ =](\d{{1,9}})\b", f" {line}")
        return int(given[-1]) if given else 0

    size, slots = number("-c|--ctx-size"), number("-np|--parallel")
    if slots and not re.search(r" (-kvu|--kv-unified)\b", line):
        size //= slots  # each gets its share
    return size or None
