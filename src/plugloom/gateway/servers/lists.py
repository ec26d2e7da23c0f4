"""Fetch a server's lists. A fault in one list or one entry costs only that list or entry."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple

from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from plugloom.adapters.common.relay import VERSIONS
from plugloom.model.errors import Refused
from plugloom.model.text import one_line

from ..protocol import METHOD_NOT_FOUND, Catalogue, Json, RpcError
from .faults import Expired, Lost

MOST_PAGES = 100
EXTRAS_SECONDS = 2.0
"""How long the tools wait for the other lists."""

Request = Callable[[str, Json], Awaitable[Json]]


class Kind(NamedTuple):
    capability: str
    method: str
    field: str
    key: str
    """The field that tells its entries apart."""
    title: str


class Fetched(NamedTuple):
    items: list[Json]
    faults: list[str]


TOOLS = Kind("tools", "tools/list", "tools", "name", "tool")
EXTRAS = (
    Kind("prompts", "prompts/list", "prompts", "name", "prompt"),
    Kind("resources", "resources/list", "resources", "uri", "resource"),
    Kind("resources", "resources/templates/list", "resourceTemplates", "uriTemplate", "resource template"),
)


async def catalogues(request: Request, capabilities: Json, changed: asyncio.Event) -> AsyncIterator[Catalogue]:
    """What the server has: at first, when a slow list arrives, and whenever `changed` is set."""
    while True:
        changed.clear()
        tools = await _fetch(request, TOOLS, capabilities)
        extras = {kind: asyncio.create_task(_fetch_extra(request, kind, capabilities)) for kind in EXTRAS}
        change = asyncio.create_task(changed.wait())
        try:
            await asyncio.wait(extras.values(), timeout=EXTRAS_SECONDS)
            while True:
                slow = [task for task in extras.values() if not task.done()]
                yield _catalogue(tools, extras)
                await asyncio.wait([change, *slow], return_when=asyncio.FIRST_COMPLETED)
                if change.done():
                    break
        finally:
            for task in (change, *extras.values()):
                task.cancel()
        await asyncio.sleep(0.05)  # changes come in bursts


def _catalogue(tools: Fetched, extras: dict[Kind, asyncio.Task[Fetched]]) -> Catalogue:
    lists = [tools]
    for kind, task in extras.items():
        if task.done():
            lists.append(task.result())
        else:
            lists.append(Fetched([], [f"It has not listed its {kind.title}s."]))
    tool_list, prompts, resources, templates = (fetched.items for fetched in lists)
    faults = [fault for fetched in lists for fault in fetched.faults]
    return Catalogue(tool_list, prompts, resources, templates, faults=faults)


async def _fetch_extra(request: Request, kind: Kind, capabilities: Json) -> Fetched:
    try:
        return await _fetch(request, kind, capabilities)
    except Refused as refusal:
        return Fetched([], [str(refusal)])


async def _fetch(request: Request, kind: Kind, capabilities: Json) -> Fetched:
    items: dict[str, Json] = {}
    faults = []
    if kind.capability in capabilities:
        async for entry in _entries(request, kind):
            try:
                item = _checked(entry, kind)
                items[item[kind.key]] = item
            except Refused as refusal:
                faults.append(str(refusal))
    return Fetched(list(items.values()), list(dict.fromkeys(faults)))


async def _entries(request: Request, kind: Kind) -> AsyncIterator[object]:
    params: Json = {}
    cursors = []
    for _ in range(MOST_PAGES):
        try:
            page = await request(kind.method, params)
        except (Lost, Expired):
            raise
        except (RpcError, Refused) as error:
            unknown = isinstance(error, RpcError) and error.json["code"] == METHOD_NOT_FOUND
            if unknown or params.get("cursor") == "":  # some servers end a list with "", and then refuse it
                return
            raise Refused(f"It cannot list its {kind.title}s: {one_line(str(error), 200)}") from None
        if not isinstance(page.get(kind.field), list):
            raise Refused(f"Its list of {kind.title}s is not valid MCP.")
        for entry in page[kind.field]:
            yield entry
        cursor = page.get("nextCursor")
        if cursor is None or cursor in cursors:
            return
        cursors.append(cursor)
        params = {"cursor": cursor}


def _checked(entry: object, kind: Kind) -> Json:
    """The entry as the relay's protocol has it. A CLI would refuse the whole list for one that does not fit."""
    if not isinstance(entry, dict):
        raise Refused(f"One of its {kind.title}s is left out, as it is not an object.")
    item = {key: value for key, value in entry.items() if value is not None}
    output = item.get("outputSchema")
    if not isinstance(output, dict) or output.get("type") != "object":  # only the newest protocol takes others
        item.pop("outputSchema", None)
    try:
        validate_server_result(kind.method, VERSIONS[0], {kind.field: [item]})
    except ValidationError as error:
        fault = error.errors()[0]
        name, place = one_line(str(item.get(kind.key, "")), 60), ".".join(map(str, fault["loc"][2:]))
        raise Refused(f"Its {kind.title} “{name}” is left out ({place}: {fault['msg']}).") from None
    return item
