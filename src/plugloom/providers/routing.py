"""Which CLI can use which provider, and the route for one launch."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from plugloom import adapters
from plugloom.adapters.common.base import Adapter, Api, ModelRoute
from plugloom.adapters.common.providers import PLACEHOLDER_KEY, bypassing_proxy
from plugloom.providers import address, models, registry
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import TITLES, Found, Model, Provider

_ROOMY_CONTEXT = 32_000
# The vendors' SDKs add these to every request, whatever key and address the CLI gives them.
_ANTHROPIC_EXTRAS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS")
_OPENAI_EXTRAS = ("OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_ORGANIZATION", "OPENAI_PROJECT_ID")


def clis_for(server: Found) -> list[str]:
    """The CLIs that speak one of the server's APIs."""
    return [adapter.name for adapter in adapters.every() if set(adapter.apis) & set(server.apis)]


def listing(server: Found) -> dict[str, object]:
    """What the command line's `--json` and the control API show."""
    return server.summary() | {"clis": clis_for(server)}


def objection(provider: Provider, adapter: Adapter) -> str | None:
    """Why this CLI cannot use this provider, if it cannot."""
    if set(adapter.apis) & set(provider.apis):
        return None
    if adapter.apis:
        needs, has = _titles(adapter.apis, "or"), _titles(provider.apis, "and")
        return f"{adapter.title} needs the {needs} API, and {provider.name} has only {has}."
    return adapter.no_provider


def route(provider: str, model: str | None, adapter: Adapter, ask: bool = True) -> tuple[ModelRoute, str]:
    """The route, and the key or a placeholder. With `ask`, a terminal gets a choice of models if none is named."""
    saved = registry.get(provider)
    if why := objection(saved, adapter):
        raise ProviderError(f"{why} These work with {saved.name}: {', '.join(clis_for(saved))}.", "mismatch")
    key = saved.key()
    current = asyncio.run(models.current(saved, key))
    offered = models.choices(current)
    if ask and model is None and len(offered) > 1:
        model = _ask(saved.name, offered)
    picked = models.pick(saved.name, current, model)
    if ask and (warning := _about_context(saved.name, picked, adapter)):
        print(f"plugloom: {warning}", file=sys.stderr)
    api = next(api for api in adapter.apis if api in saved.apis)
    return ModelRoute(saved.name, saved.url, api, picked.id, picked.context), key or PLACEHOLDER_KEY


def environment(route: ModelRoute, env: Mapping[str, str]) -> dict[str, str]:
    """The person's environment as a CLI on this route gets it, before its adapter adds to it.

    The variable of `--key-env` is left out, or hiding our own from the agent's shell would hide nothing.
    """
    dropped = (
        registry.get(route.provider).key_env,
        *(_ANTHROPIC_EXTRAS if route.api == "messages" else _OPENAI_EXTRAS),
    )
    kept = {name: value for name, value in env.items() if name not in dropped}
    if address.is_loopback(route.url):
        kept |= bypassing_proxy(urlsplit(route.url).hostname or "", env)
    return kept


def _about_context(provider: str, model: Model, adapter: Adapter) -> str | None:
    if not model.context:
        return (
            f"{provider} gives no context size for {model.id}, so {adapter.title} may send more than it takes. "
            "Ollama and LM Studio give one once the model is loaded."
        )
    if model.context < _ROOMY_CONTEXT:
        return (
            f"{provider} gives {model.id} a context of {model.context:,} tokens, which a coding agent soon fills. "
            f"Give it {_ROOMY_CONTEXT:,} or more."
        )
    return None


def _ask(provider: str, offered: list[Model]) -> str:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        names = ", ".join(it.id for it in offered[:20])
        raise ProviderError(f"Provider {provider} has several models. Name one with plugloom's --model: {names}")
    numbered = {str(number): model.id for number, model in enumerate(offered, 1)}
    lines = [f"{number:>4}  {name}" for number, name in numbered.items()]
    print(f"{provider} has several models:", *lines, sep="\n", file=sys.stderr)
    while True:
        print("Model, by number or name: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise ProviderError("No model was chosen. Name one with --model.")
        if (chosen := numbered.get(line.strip(), line.strip())) in numbered.values():
            return chosen


def _titles(apis: Sequence[Api], joiner: str) -> str:
    return f" {joiner} ".join(TITLES[api] for api in apis)
