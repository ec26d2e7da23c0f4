"""The control API for the person's own model servers. A key can be sent here, and is never sent back."""

from collections.abc import Callable, Coroutine
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel

from plugloom import adapters
from plugloom.adapters.base import Json
from plugloom.providers import keys, manage, presets, registry, routing
from plugloom.providers.errors import ProviderError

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


@router.get("/v1/providers")
def providers(cli: str | None = None) -> list[Json]:
    """The saved providers. With `cli`, each has `objection`: why that CLI cannot use it, or null."""
    return [
        routing.listing(provider) | ({"objection": routing.objection(provider, adapters.find(cli))} if cli else {})
        for provider in registry.load().values()
    ]


@router.get("/v1/providers/presets")
def provider_presets() -> Json:
    """The usual servers, and whether a typed key can be stored."""
    return {"presets": [asdict(preset) for preset in presets.PRESETS], "keyring": keys.available()}


@router.post("/v1/providers/discover")
async def discover_providers() -> list[Json]:
    """Look at the presets' ports on this machine."""
    return [sighting.summary() for sighting in await presets.discover(presets.PRESETS)]


@router.post("/v1/providers/test")
async def test_server(server: Server) -> Json:
    """Test a server, and save nothing."""
    return routing.listing(await manage.try_address(**server.model_dump()))


@router.post("/v1/providers", status_code=201)
async def add_provider(provider: NewProvider) -> Json:
    """Test a server, and save it only if it passes."""
    return routing.listing(await manage.add(**provider.model_dump()))


@router.post("/v1/providers/{name}/test")
async def test_provider(name: str) -> Json:
    """Test a saved provider, and bring its APIs and models up to date."""
    return routing.listing(await manage.retest(name))


@router.delete("/v1/providers/{name}")
def remove_provider(name: str) -> Json:
    """Forget a provider and its key."""
    return {"warning": manage.remove(name)}
