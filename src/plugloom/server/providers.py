"""The control API for the person's own model servers. A key can be sent here, and is never sent back."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from plugloom import adapters
from plugloom.adapters.common.base import Api
from plugloom.host.host import Host
from plugloom.providers import keys, manage, presets, registry, routing
from plugloom.providers.errors import Cause
from plugloom.providers.provider import Provider

from .cancelling import while_connected
from .deps import ActorDep, HostDep
from .shapes import RemovedReply, Reply

router = APIRouter(tags=["providers"])


class Server(BaseModel, extra="forbid"):
    url: str
    """An address as typed, or a preset's name."""
    key: str | None = None
    key_env: str | None = None
    models: list[str] = []


class NewProvider(Server):
    name: str
    replace: bool = False


class ProviderEdit(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    url: str | None = None
    key: str | None = None
    key_env: str | None = None
    models: list[str] | None = None
    forget_key: bool = False


class FindingsReply(Reply):
    """What a connection test found."""

    url: str
    apis: list[Api]
    models: list[str]
    context: dict[str, int]
    clis: list[str]


class ProviderReply(FindingsReply):
    name: str
    key: Literal["env", "keyring", "none"]
    key_env: str | None
    unlisted: list[str]
    """The models that the person named."""
    local: bool


class ProviderFitReply(ProviderReply):
    objection: str | None


class SightingReply(Reply):
    """A server at a preset's port. It has the findings if it is `ok`, and else a `cause` and a `message`."""

    name: str
    title: str
    url: str
    ok: bool
    apis: list[Api] | None = None
    models: list[str] | None = None
    context: dict[str, int] | None = None
    cause: Cause | None = None
    message: str | None = None


class PresetsReply(Reply):
    presets: list[presets.Preset]
    keyring: bool


@router.get("/v1/providers")
def providers(cli: str | None = None) -> list[ProviderFitReply] | list[ProviderReply]:
    """The saved providers. With `cli`, each has `objection`: why that CLI cannot use it, or null."""
    saved = registry.load().values()
    if not cli:
        return [ProviderReply.model_validate(routing.listing(provider)) for provider in saved]
    adapter = adapters.find(cli)
    listed = [routing.listing(provider) | {"objection": routing.objection(provider, adapter)} for provider in saved]
    return [ProviderFitReply.model_validate(provider) for provider in listed]


@router.get("/v1/providers/presets")
def provider_presets() -> PresetsReply:
    """The usual servers, and whether a typed key can be stored."""
    return PresetsReply(presets=list(presets.PRESETS), keyring=keys.available())


@router.post("/v1/providers/discover", response_model_exclude_none=True)
async def discover_providers() -> list[SightingReply]:
    """Look at the presets' ports on this machine."""
    return [SightingReply.model_validate(sighting.summary()) for sighting in await presets.discover(presets.PRESETS)]


@router.post("/v1/providers/test")
async def test_server(server: Server) -> FindingsReply:
    """Test a server, and save nothing."""
    return FindingsReply.model_validate(routing.listing(await manage.try_address(**server.model_dump())))


@router.post("/v1/providers", status_code=201)
async def add_provider(host: HostDep, by: ActorDep, provider: NewProvider, request: Request) -> ProviderReply:
    """Test a server, and save it only if it passes."""
    saved = await while_connected(manage.add(**provider.model_dump()), request)
    host.record_change(saved.name, "provider added", saved.url, by)
    return ProviderReply.model_validate(routing.listing(saved))


@router.post("/v1/providers/{name}/test")
async def test_provider(name: str) -> ProviderReply:
    """Test a saved provider, and bring its APIs and models up to date."""
    return ProviderReply.model_validate(routing.listing(await manage.retest(name)))


@router.patch("/v1/providers/{name}")
async def edit_provider(
    host: HostDep, by: ActorDep, name: str, changes: ProviderEdit, request: Request
) -> ProviderReply:
    """Change a saved provider, only if it then passes the test."""
    saved = await while_connected(manage.edit(name, **changes.model_dump()), request)
    host.record_change(saved.name, "provider changed", saved.url, by)
    return ProviderReply.model_validate(routing.listing(saved))


@router.get("/v1/providers/{name}/users")
async def provider_users(host: HostDep, name: str) -> list[str]:
    """The running agents, the arrows and the default arrows that use a provider, each in words."""
    return users_of(host, registry.get(name))


@router.delete("/v1/providers/{name}")
async def remove_provider(host: HostDep, by: ActorDep, name: str) -> RemovedReply:
    """Forget a provider and its key. The warning names who still uses it."""
    provider = registry.get(name)
    warning = await asyncio.to_thread(manage.remove, name, users_of(host, provider))
    host.record_change(name, "provider removed", provider.url, by)
    return RemovedReply(warning=warning)


def users_of(host: Host, provider: Provider) -> list[str]:
    users = []
    for agent in host.board.agents.values():
        running = host.launches.running.get(agent.id)
        if running and running.launch.route and running.launch.route.provider == provider.name:
            users.append(f"the agent {agent.name}")
        for arrow in agent.arrows.values():
            if provider.is_chosen_by(arrow.options):
                users.append(f"{arrow.card.name} on {agent.name}")
    for default in host.store.defaults():
        if provider.is_chosen_by(default.options):
            users.append(f"the default {default.card} arrow for {default.project or 'every project'}")
    return users
