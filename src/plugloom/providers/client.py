"""Ask a provider's model one question, over whichever API the server has."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from plugloom.adapters.base import Api
from plugloom.providers import models, registry
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import PATHS, Model, Provider
from plugloom.providers.wire import Reply, Wire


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


@dataclass(frozen=True)
class Client:
    provider: Provider
    model: Model
    key: str | None = field(repr=False)

    @classmethod
    async def connect(cls, provider: str, model: str | None = None, env: Mapping[str, str] | None = None) -> Self:
        """For a saved provider. The model may be left out if there is only one.

        `env` is the agent's environment, for a key's variable that was set after the host had started.
        """
        saved = registry.get(provider)
        key = await asyncio.to_thread(saved.key, env)  # a keyring may stop to ask for its password
        return cls(saved, models.pick(saved.name, await models.current(saved, key), model), key)

    @property
    def local(self) -> bool:
        """Whether the text stays on this machine, as far as can be seen. Ollama sends its cloud models' text on."""
        return self.provider.local and not self.model.id.endswith((":cloud", "-cloud"))

    async def complete(
        self, prompt: str, *, system: str = "", max_tokens: int = 1024, seconds: float = 120
    ) -> Completion:
        api = self.provider.apis[0]
        url, body = self.provider.url + PATHS[api], {"model": self.model.id, **_body(api, prompt, system, max_tokens)}
        async with Wire(url, self.key, seconds) as wire:
            reply = await wire.send(url, body)
            if api == "chat" and reply.status == 400 and "max_completion_tokens" in reply.text:
                # OpenAI's reasoning models take only the newer name, which many servers ignore.
                body["max_completion_tokens"] = body.pop("max_tokens")
                reply = await wire.send(url, body)
            if refusal := wire.refusal(reply):
                raise refusal
        try:
            return Completion(_text(api, reply.json), _usage(api, reply))
        except (LookupError, TypeError, AttributeError):
            raise ProviderError(f"{wire.host} gave no answer ({reply.complaint}).", "refused") from None


def _body(api: Api, prompt: str, system: str, max_tokens: int) -> dict[str, Any]:
    asked = [{"role": "user", "content": prompt}]
    if api == "messages":
        return {"messages": asked, "max_tokens": max_tokens} | ({"system": system} if system else {})
    turns = [{"role": "system", "content": system}, *asked] if system else asked
    if api == "responses":
        return {"input": turns, "max_output_tokens": max_tokens, "store": False}
    return {"messages": turns, "max_tokens": max_tokens}


def _text(api: Api, body: Any) -> str:
    if api == "chat":
        parts = body["choices"][0]["message"].get("content") or ""
    elif api == "responses":
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
    else:
        parts = body["content"]
    if isinstance(parts, str):
        return parts
    return "".join(part["text"] for part in parts if part["type"] in ("text", "output_text"))


def _usage(api: Api, reply: Reply) -> Tokens | None:
    usage = reply.json.get("usage")
    if not usage:
        return None
    sent, received = ("prompt_tokens", "completion_tokens") if api == "chat" else ("input_tokens", "output_tokens")
    taken, given = usage.get(sent) or 0, usage.get(received) or 0
    if api == "messages":
        read, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
        return Tokens(taken, given, read or 0, written or 0)
    cached = (usage.get(f"{sent}_details") or {}).get("cached_tokens") or 0
    return Tokens(taken - cached, given, cached)
