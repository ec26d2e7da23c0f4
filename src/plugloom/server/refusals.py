"""How a refusal reaches the caller. FastAPI's own replies would repeat the input, which may hold a key."""

from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from plugloom.host.callers import OnlyThePerson
from plugloom.host.request import NotInstalled
from plugloom.launch.client import NOT_INSTALLED
from plugloom.model.errors import NotFound, Refused
from plugloom.providers.errors import ProviderError

from .events import TooFrequent, TooLarge

_STATUSES = {NotInstalled: NOT_INSTALLED, NotFound: 404, OnlyThePerson: 403, TooLarge: 413, TooFrequent: 429}
_STATUSES_BY_CAUSE = {"unknown": 404, "exists": 409}


async def _refused(_: Request, error: Refused) -> JSONResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    reply = {"detail": str(error)}
    if error.field:
        reply["field"] = error.field
    return JSONResponse(reply, status)


async def _provider_failed(_: Request, error: ProviderError) -> JSONResponse:
    reply = {"detail": str(error), "cause": error.cause, "field": error.field}
    return JSONResponse(reply, _STATUSES_BY_CAUSE.get(error.cause, 400))


async def _malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    place = error.errors()[0]["loc"]  # such as ("body", "name")
    field = place[1] if len(place) > 1 else None
    return JSONResponse({"detail": "; ".join(faults), "cause": "bad-input", "field": field}, 422)


HANDLERS: dict[Any, Any] = {Refused: _refused, ProviderError: _provider_failed, RequestValidationError: _malformed}
