"""What is known about one model server."""

import re
from collections.abc import Mapping

from pydantic import BaseModel, Field

from plugloom.adapters.common.base import Api
from plugloom.providers import address, keys

NAME = r"\w[\w.-]{0,63}"
PATHS: dict[Api, str] = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
TITLES: dict[Api, str] = {"chat": "chat", "responses": "Responses", "messages": "Messages"}


class Model(BaseModel, frozen=True):
    id: str
    context: int | None = None
    """How many tokens the server takes, where it says."""


class Found(BaseModel, frozen=True):
    """What a connection test found."""

    url: str
    """What the API paths are appended to. It usually ends in `/v1`."""
    apis: list[Api]
    models: list[Model]

    def summary(self) -> dict[str, object]:
        """The form that listings show."""
        return {
            "url": self.url,
            "apis": self.apis,
            "models": [model.id for model in self.models],
            "context": {model.id: model.context for model in self.models if model.context},
        }


class Provider(Found, frozen=True):
    """A server that passed the test and was saved under a name."""

    name: str = Field(pattern=re.compile(rf"^{NAME}\Z"))
    unlisted: list[str] = []
    """Models that the person named because the server's own list lacks them."""
    key_env: str | None = None
    key_stored: bool = False

    @property
    def local(self) -> bool:
        return address.is_loopback(self.url)

    @property
    def key_account(self) -> str:
        """The keyring entry. It holds the address, so that a key never follows a name to another server."""
        return f"provider {self.name} {self.url}"

    def is_chosen_by(self, options: Mapping[str, object]) -> bool:
        """Whether an arrow's options name this provider, or name no provider and one of its models."""
        if options.get("provider"):
            return options["provider"] == self.name
        return any(model.id == options.get("model") for model in self.models)

    def key(self, env: Mapping[str, str] | None = None) -> str | None:
        if self.key_env:
            return keys.from_env(self.key_env, env)
        return keys.load(self.key_account) if self.key_stored else None

    @property
    def key_source(self) -> str:
        if self.key_env:
            return "env"
        return "keyring" if self.key_stored else "none"

    def summary(self) -> dict[str, object]:
        return {
            "name": self.name,
            **super().summary(),
            "key": self.key_source,
            "key_env": self.key_env,
            "unlisted": self.unlisted,
            "local": self.local,
        }
