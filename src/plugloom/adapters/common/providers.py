"""What the adapters' recipes for the person's own model server share."""

from collections.abc import Mapping

from plugloom.adapters.common.base import ModelRoute

KEY_VAR = "PLUGLOOM_PROVIDER_KEY"
"""A name of our own, so that no setting or `.env` file of the person's holds another value for it."""
PLACEHOLDER_KEY = "plugloom-no-key"
"""Given no key at all, some CLIs send the person's own login instead."""
ASSUMED_CONTEXT = 128_000
"""For a CLI that needs a number where the server gives none."""


def sdk_url(route: ModelRoute) -> str:
    """The address as the API's own SDK takes it: Anthropic's adds `/v1` by itself."""
    return route.url.removesuffix("/v1") if route.api == "messages" else route.url


def litellm_model(route: ModelRoute) -> str:
    return {"chat": "openai/", "responses": "openai/responses/", "messages": "anthropic/"}[route.api] + route.model


def output_limit(context: int) -> int:
    """Servers such as vLLM refuse a request whose prompt and longest answer would not both fit."""
    return min(context // 4, 32_000)


def bypassing_proxy(host: str, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep a proxy out of the way to `host`. Programs differ in which spelling they prefer."""
    names = ("no_proxy", "NO_PROXY")
    listed = [entry.strip() for name in names for entry in env.get(name, "").split(",")]
    hosts = ["*"] if "*" in listed else dict.fromkeys(filter(None, [*listed, host]))
    return dict.fromkeys(names, ",".join(hosts))
