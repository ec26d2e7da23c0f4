"""Ask a provider's model one question, over whichever API the server has."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from plugloom.adapters.common.base import Api
from plugloom.model.text import one_line
from plugloom.providers import models, registry
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import PATHS, Model, Provider
from plugloom.providers.wire import Reply, Wire

_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens")
_OTHER_EARLY_STOPS = ("content_filter", "error", "refusal", "model_context_window_exceeded")


@dataclass(frozen=True)
class Tokens:
    """As the server counted them. `input` leaves out what was read from or written to the cache."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Tokens | None
    """None if the server reports none."""


class Unfinished(ProviderError):
    """The model stopped short of a whole answer. What it did write has been paid for."""

    def __init__(self, message: str, partial: Completion, *, out_of_tokens: bool = False) -> None:
        super().__init__(message, "refused")
        self.partial = partial
        self.out_of_tokens = out_of_tokens


@dataclass(frozen=True)
class Client:
    provider: Provider
    model: Model
    key: str | None = field(repr=False)
    local: bool = False
    """Whether the text stays on this machine, as far as could be seen on connecting."""

    @classmethod
    async def connect(cls, provider: str, model: str | None = None, env: Mapping[str, str] | None = None) -> Self:
        """For a saved provider. The model may be left out if there is only one.

        `env` is the agent's environment, which may hold the key's variable.
        """
        saved = registry.get(provider)
        key = await asyncio.to_thread(saved.key, env)  # a keyring may stop to ask for its password
        picked = models.pick(saved.name, await models.current(saved, key), model)
        local = saved.local and not await models.is_forwarded(saved, key, picked.id)
        return cls(saved, picked, key, local)

    async def complete(
        self, prompt: str, *, system: str = "", max_tokens: int = 1024, seconds: float = 120
    ) -> Completion:
        api = self.provider.apis[0]
        url, body = self.provider.url + PATHS[api], {"model": self.model.id, **_body(api, prompt, system, max_tokens)}
        async with Wire(url, self.key, seconds) as wire:
            reply = await wire.send_patiently(url, body)
            if api == "chat" and reply.status == 400 and "max_completion_tokens" in reply.text:
                # OpenAI's reasoning models take only the newer name, which many servers ignore.
                body["max_completion_tokens"] = body.pop("max_tokens")
                reply = await wire.send_patiently(url, body)
        if reply.status == 403:  # a good key may be barred from one model
            raise ProviderError(f"{wire.host} refuses to run {self.model.id} ({reply.complaint}).", "refused")
        if refusal := wire.refusal(reply):
            raise refusal
        if reply.status != 200:
            wait = f" It asks for a pause of {reply.retry_after:.0f} s." if reply.retry_after else ""
            raise ProviderError(f"{wire.host} gave no answer ({reply.complaint}).{wait}", "refused")
        try:
            completion = Completion(_text(api, reply.json), _usage(api, reply.json.get("usage")))
            stop = _early_stop(api, reply)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise ProviderError(f"{wire.host} gave no answer ({reply.complaint}).", "refused") from None
        if stop in _OUT_OF_TOKENS:
            message = f"{self.model.id} ran out of its {max_tokens:,} tokens before it had answered."
            raise Unfinished(message, completion, out_of_tokens=True)
        if stop:
            raise Unfinished(f"{self.model.id} did not finish its answer ({stop}).", completion)
        return completion


def _body(api: Api, prompt: str, system: str, max_tokens: int) -> dict[str, Any]:
    asked = [{"role": "user", "content": prompt}]
    if api == "messages" and system:
        return {"messages": asked, "max_tokens": max_tokens, "system": system}
    turns = [{"role": "system", "content": system}, *asked] if system else asked
    if api == "responses":
        return {"input": turns, "max_output_tokens": max_tokens, "store": False}
    return {"messages": turns, "max_tokens": max_tokens}


def _text(api: Api, body: Any) -> str:
    if api == "chat":
        parts = body["choices"][0]["message"].get("content") or ""
    elif api == "responses":
        parts = [part for item in body.get("output") or () if item["type"] == "message" for part in item["content"]]
    else:
        parts = body["content"]
    if isinstance(parts, str):
        return parts
    return "".join(part["text"] for part in parts if part["type"] in ("text", "output_text"))


def _early_stop(api: Api, reply: Reply) -> str:
    """The server's reason for an answer that is not whole. Empty if it is."""
    body = reply.json
    if api != "responses":
        reason = body.get("stop_reason") if api == "messages" else body["choices"][0].get("finish_reason")
        return reason if reason in (*_OUT_OF_TOKENS, *_OTHER_EARLY_STOPS) else ""
    if body.get("status") == "incomplete":
        return one_line(str((body.get("incomplete_details") or {}).get("reason") or "incomplete"), 80)
    if body.get("status") in ("failed", "cancelled") or body.get("error"):
        return f"it failed with {reply.complaint}"
    return ""


def _usage(api: Api, usage: Any) -> Tokens | None:
    if not usage:
        return None
    sent, received = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
    counts = usage | (usage.get(f"{sent}_details") or {})

    def count(*names: str) -> int:
        return next((int(counts[name]) for name in names if counts.get(name)), 0)

    read = count("cache_read_input_tokens", "cached_tokens")
    written = count("cache_creation_input_tokens", "cache_write_tokens", "cache_creation_tokens")
    uncached = count(sent)
    if api != "messages":  # the others count the cache's tokens among the prompt's
        uncached = max(uncached - read - written, 0)
    return Tokens(uncached, count(received), read, written)
