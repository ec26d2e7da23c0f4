"""The control API for the person's own model servers. A key can be sent here, and is never sent back."""

from collections.abc import Callable, Coroutine
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel

from plugloom import adapters
from plugloom.adapters.base import Api
from plugloom.providers import keys, manage, presets, registry, routing
from plugloom.providers.errors import ProviderError

from .shapes import Json, RemovedReply, Reply

_STATUSES = {"unknown": 404, "exists": 409}


class _Discreet(APIRoute):
    """Errors carry their cause, and no copy of the request: FastAPI's own would repeat the key."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def discreetly(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as invalid:
                faults = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in invalid.errors())
                return JSONResponse({"detail": faults, "cause": "bad-input"}, 422)
            except ProviderError as error:
                return JSONResponse({"detail": str(error), "cause": error.cause}, _STATUSES.get(error.cause, 400))

        return discreetly


router = APIRouter(route_class=_Discreet, tags=["providers"])


class Server(BaseModel, extra="forbid"):
    url: str
    """An address as typed, or a preset's name."""
    key: str | None = None
    key_env: str | None = None
    models: list[str] = []


class NewProvider(Server):
    name: str
    replace: bool = False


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
    local: bool


class ProviderFitReply(ProviderReply):
    objection: str | None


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


@router.post("/v1/providers/discover")
async def discover_providers() -> list[Json]:
    """Look at the presets' ports on this machine."""
    return [sighting.summary() for sighting in await presets.discover(presets.PRESETS)]


@router.post("/v1/providers/test")
async def test_server(server: Server) -> FindingsReply:
    """Test a server, and save nothing."""
    return FindingsReply.model_validate(routing.listing(await manage.try_address(**server.model_dump())))


@router.post("/v1/providers", status_code=201)
async def add_provider(provider: NewProvider) -> ProviderReply:
    """Test a server, and save it only if it passes."""
    return ProviderReply.model_validate(routing.listing(await manage.add(**provider.model_dump())))


@router.post("/v1/providers/{name}/test")
async def test_provider(name: str) -> ProviderReply:
    """Test a saved provider, and bring its APIs and models up to date."""
    return ProviderReply.model_validate(routing.listing(await manage.retest(name)))


@router.delete("/v1/providers/{name}")
def remove_provider(name: str) -> RemovedReply:
    """Forget a provider and its key."""
    return RemovedReply(warning=manage.remove(name))
