"""The SDK's client session with one server, with plain JSON in and out."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
import mcp_types as types
from mcp import ClientSession, MCPError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.subscriptions import listen
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter, ValidationError

import plugloom
from plugloom.model.errors import Refused

from ..protocol import METHOD_NOT_FOUND, Catalogue, Json, Progress, RpcError
from ..shelf import first_fault
from . import oauth
from .faults import Expired, Lost
from .shortcut import Shortcut
from .transports import Streams, local, remote

__all__ = ["Connection", "connect", "explain", "local", "remote"]

MOST_PAGES = 100

_RAW = TypeAdapter(Json)
_Request = types.Request[Json, str]
_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)


@asynccontextmanager
async def connect(name: str, streams: Streams, on_change: Callable[[], None]) -> AsyncIterator["Connection"]:
    async def notified(message: object) -> None:
        if isinstance(message, _CHANGES):
            on_change()

    ourselves = types.Implementation(name="plugloom", version=plugloom.__version__)
    async with ClientSession(
        streams.reader, streams.writer, message_handler=notified, client_info=ourselves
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
        following = asyncio.create_task(_follow(session, on_change))
        try:
            yield Connection(name, session, streams.shortcut)
        finally:
            following.cancel()


async def _follow(session: ClientSession, on_change: Callable[[], None]) -> None:
    """Since 2026, a server reports changes only to a client that asks."""
    if session.protocol_version in MODERN_PROTOCOL_VERSIONS:
        with suppress(Exception):
            kinds: Any = {f"{kind}_list_changed": True for kind in ("tools", "prompts", "resources")}
            async with listen(session, **kinds) as changes:
                async for _ in changes:
                    on_change()


class Connection:
    def __init__(self, name: str, session: ClientSession, shortcut: Shortcut | None) -> None:
        self._name, self._session = name, session
        self._modern = session.protocol_version in MODERN_PROTOCOL_VERSIONS
        self._shortcut = None if self._modern else shortcut

    async def request(self, method: str, params: Json, progress: Progress | None = None) -> Json:
        if self._shortcut and progress and method == "tools/call":
            return await self._shortcut.call(params, progress)

        async def advanced(done: float, total: float | None, message: str | None) -> None:
            report = {"progress": done, "total": total, "message": message}
            if progress:
                progress({field: value for field, value in report.items() if value is not None})

        try:
            request = _Request(method=method, params=params)
            result = await self._session.send_request(request, _RAW, progress_callback=advanced if progress else None)  # type: ignore[arg-type, type-var]
        except SessionNotFoundError:
            raise Expired("It has forgotten the session.") from None
        except (ConnectionClosedError, AuthorizationRequiredError) as error:
            raise Lost(explain(self._name, error)) from None
        except MCPError as error:
            raise RpcError(error.code, error.message, error.data) from None
        except (ValidationError, OAuthError) as error:
            raise Refused(explain(self._name, error)) from None
        if result.pop("resultType", "complete") != "complete":
            raise Refused("It asks for input, which the gateway cannot give.")
        if not isinstance(result.get("structuredContent", {}), dict):  # as with `outputSchema` below
            del result["structuredContent"]
        return result

    async def ping(self) -> None:
        """Any answer will do, even a refusal."""
        with suppress(RpcError, Refused):
            await self.request("ping", {})

    async def catalogue(self) -> Catalogue:
        has = self._session.server_capabilities or types.ServerCapabilities()
        tools = await self._list("tools/list", "tools") if has.tools else []
        if self._modern and "x-mcp-header" in str(tools):
            await self._session.list_tools()  # this is how the SDK learns which arguments go into headers
        for tool in tools:  # the older protocol takes only objects here, and a CLI would refuse the whole list
            if (tool.get("outputSchema") or {}).get("type") != "object":
                tool.pop("outputSchema", None)
        return Catalogue(
            tools,
            await self._list("prompts/list", "prompts") if has.prompts else [],
            await self._list("resources/list", "resources") if has.resources else [],
            await self._list("resources/templates/list", "resourceTemplates") if has.resources else [],
            self._session.instructions or "",
        )

    async def _list(self, method: str, field: str) -> list[Json]:
        items: list[Json] = []
        params: Json = {}
        for _ in range(MOST_PAGES):
            try:
                page = await self.request(method, params)
            except RpcError as error:
                if field != "tools" or error.json["code"] == METHOD_NOT_FOUND:
                    break
                raise Refused(f"It cannot list its tools: {error}") from None
            items += ({key: value for key, value in item.items() if value is not None} for item in page[field])
            if page.get("nextCursor") in (None, "", params.get("cursor")):
                break
            params = {"cursor": page["nextCursor"]}
        return items


def explain(name: str, error: BaseException) -> str:
    """A failure as a sentence for the person."""
    match error:
        case BaseExceptionGroup():
            return explain(name, error.exceptions[0])
        case Refused():
            return str(error)
        case AuthorizationRequiredError():
            return oauth.plea(name)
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
