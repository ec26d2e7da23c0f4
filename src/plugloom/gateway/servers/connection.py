"""The SDK's client session with one server, with plain JSON in and out."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import httpx2
import mcp_types as types
from mcp import ClientSession, MCPError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.subscriptions import listen
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, TypeAdapter, ValidationError

import plugloom
from plugloom.model.errors import Refused
from plugloom.model.saved import first_fault

from ..protocol import Catalogue, Json, Progress, RpcError
from . import lists
from .faults import Expired, Lost, wants_sign_in
from .transports import Streams, local, remote

__all__ = ["Connection", "connect", "explain", "local", "remote"]

MOST_ROUNDS = 20
"""How often one request may come back with questions for the CLI."""

Ask = Callable[[str, Json], Awaitable[Json]]
_RAW = TypeAdapter(Json)
_Request = types.Request[Json, str]
_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)
_answers: ContextVar[list[Json]] = ContextVar("answers")


@asynccontextmanager
async def connect(streams: Streams, name: str, capabilities: Json, ask: Ask) -> AsyncIterator["Connection"]:
    """`capabilities` are the CLI's, and `ask` passes the server's requests on to it."""
    changed = asyncio.Event()

    async def notified(message: object) -> None:
        if isinstance(message, _CHANGES):
            changed.set()

    async with ClientSession(
        streams.reader,
        streams.writer,
        message_handler=notified,
        client_info=types.Implementation(name="plugloom", version=plugloom.__version__),
        middleware=[_keep_answer],
        **_passing_on(capabilities, ask),
    ) as session:
        try:  # the older handshake first: some servers hang or crash on a method that they do not know
            await session.initialize()
        except ConnectionClosedError:
            raise
        except MCPError as refusal:
            try:
                await session.discover()
            except MCPError:
                raise refusal from None
        following = asyncio.create_task(_follow(session, changed.set))
        try:
            yield Connection(name, session, changed, ask)
        finally:
            following.cancel()


def _passing_on(capabilities: Json, ask: Ask) -> Json:
    """The session's arguments that offer the server roots and elicitation, as far as the CLI has them."""

    async def passed(method: str, params: Json, result: type[BaseModel]) -> BaseModel:
        try:
            return result.model_validate(await ask(method, params))
        except RpcError as error:
            return types.ErrorData(**error.json)

    async def list_roots(context: object) -> BaseModel:
        return await passed("roots/list", {}, types.ListRootsResult)

    async def elicit(context: object, params: BaseModel) -> BaseModel:
        asked = params.model_dump(by_alias=True, mode="json", exclude_unset=True)
        return await passed("elicitation/create", asked, types.ElicitResult)

    arguments: Json = {}
    if "roots" in capabilities:
        arguments["list_roots_callback"] = list_roots
    if "elicitation" in capabilities:
        arguments["elicitation_callback"] = elicit
        arguments["elicitation_capabilities"] = types.ElicitationCapability.model_validate(capabilities["elicitation"])
    return arguments


async def _keep_answer(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """The SDK refuses a whole answer for one bad entry. This keeps it for `Connection`, which is less strict."""
    answer = await send(message)
    _answers.get([]).append(answer)
    return answer


async def _follow(session: ClientSession, on_change: Callable[[], None]) -> None:
    """Since 2026, a server reports changes only to a client that asks."""
    if session.protocol_version in MODERN_PROTOCOL_VERSIONS:
        with suppress(Exception):
            kinds: Any = {f"{kind}_list_changed": True for kind in ("tools", "prompts", "resources")}
            async with listen(session, **kinds) as changes:
                async for _ in changes:
                    on_change()


class Connection:
    def __init__(self, name: str, session: ClientSession, changed: asyncio.Event, ask: Ask) -> None:
        self._name, self._session, self._changed, self._ask = name, session, changed, ask
        self._modern = session.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def request(self, method: str, params: Json, progress: Progress | None = None) -> Json:
        """Since 2026, a server asks its questions in a result, and is then sent the request again with the answers."""
        again: Json = {}
        for _ in range(MOST_ROUNDS):
            result = await self._send(method, params | again, progress)
            if result.pop("resultType", "complete") != "input_required":
                if not isinstance(result.get("structuredContent", {}), dict):  # only the newest protocol takes others
                    del result["structuredContent"]
                return result
            again = {"inputResponses": {}}
            for key, question in (result.get("inputRequests") or {}).items():
                again["inputResponses"][key] = await self._ask(question["method"], question.get("params") or {})
            if "requestState" in result:
                again["requestState"] = result["requestState"]
        raise Refused(f"It has asked for more input {MOST_ROUNDS} times.")

    async def ping(self) -> None:
        """Any answer will do, even a refusal."""
        with suppress(RpcError, Refused):
            await self.request("ping", {})

    async def announce_roots(self) -> None:
        if not self._modern:  # a newer server asks each time
            with suppress(Exception):
                await self._session.send_notification(types.RootsListChangedNotification())

    async def follow_catalogue(self, publish: Callable[[Catalogue], None]) -> None:
        """Publish what the server has, and again after each change, for as long as it runs."""
        declared = self._session.server_capabilities or types.ServerCapabilities()
        catalogues: Any = lists.catalogues(self.request, declared.model_dump(exclude_none=True), self._changed)
        async with aclosing(catalogues):
            async for catalogue in catalogues:
                if self._modern and "x-mcp-header" in str(catalogue.tools):
                    with suppress(ValidationError):  # this is how the SDK learns which arguments go into headers
                        await self._session.list_tools()
                publish(replace(catalogue, instructions=self._session.instructions or ""))

    async def _send(self, method: str, params: Json, progress: Progress | None) -> Json:
        async def advanced(done: float, total: float | None, message: str | None) -> None:
            report = {"progress": done, "total": total, "message": message}
            if progress:
                progress({field: value for field, value in report.items() if value is not None})

        answers: list[Json] = []
        _answers.set(answers)
        try:
            request = _Request(method=method, params=params)
            await self._session.send_request(request, _RAW, progress_callback=advanced if progress else None)  # type: ignore[arg-type, type-var]
        except SessionNotFoundError:
            raise Expired("It has forgotten the session.") from None
        except (ConnectionClosedError, AuthorizationRequiredError) as error:
            raise Lost(explain(self._name, error)) from None
        except MCPError as error:
            raise RpcError(error.code, error.message, error.data) from None
        except (ValidationError, OAuthError) as error:
            if not answers:
                raise Refused(explain(self._name, error)) from None
        return answers[0]


def explain(name: str, error: BaseException) -> str:
    """A failure as a sentence for the person."""
    match error:
        case BaseExceptionGroup():
            return explain(name, error.exceptions[0])
        case Refused():
            return str(error)
        case AuthorizationRequiredError():
            return wants_sign_in(name)
        case ConnectionClosedError():
            return "The connection to it was lost."
        case ValidationError():
            return f"Its answer is not valid MCP ({first_fault(error)})."
        case httpx2.HTTPStatusError():
            return f"It answers with HTTP {error.response.status_code}."
        case httpx2.TransportError():
            return f"It cannot be reached: {error or type(error).__name__}."
        case MCPError():
            return f"It does not answer as an MCP server: {error}."
    return f"{type(error).__name__}: {error}"
