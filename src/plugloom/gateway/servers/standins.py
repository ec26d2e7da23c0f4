"""Tools that stand in for resources and prompts, where a CLI cannot learn of those while it runs."""

from collections.abc import Awaitable, Callable

from ..protocol import Catalogue, Json, RpcError, compact, text_result

_READ_ONLY = {"readOnlyHint": True}
_READ: Json = {
    "name": "read_resource",
    "description": "Read one of this server's resources. Without a uri, list them.",
    "inputSchema": {"type": "object", "properties": {"uri": {"type": "string"}}},
    "annotations": _READ_ONLY,
}
_GET: Json = {
    "name": "get_prompt",
    "description": "Fetch one of this server's prompts. Without a name, list them.",
    "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}}},
    "annotations": _READ_ONLY,
}


def tools(catalogue: Catalogue, launched_with: Json) -> list[Json]:
    lacking = []
    if (catalogue.resources or catalogue.templates) and not launched_with.get("resources"):
        lacking.append(_READ)
    if catalogue.prompts and launched_with.get("pair"):
        lacking.append(_GET)
    taken = {tool["name"] for tool in catalogue.tools}
    return [tool | {"name": f"mcp_{tool['name']}"} if tool["name"] in taken else tool for tool in lacking]


async def answer(
    tool: str, arguments: Json, catalogue: Catalogue, request: Callable[[str, Json], Awaitable[Json]]
) -> Json:
    try:
        if tool.endswith(_READ["name"]):
            if not arguments.get("uri"):
                return text_result(compact([*catalogue.resources, *catalogue.templates]))
            read = await request("resources/read", {"uri": arguments["uri"]})
            return {"content": [_as_content(resource) for resource in read["contents"]]}
        if not arguments.get("name"):
            return text_result(compact(catalogue.prompts))
        asked = {"name": arguments["name"], "arguments": arguments.get("arguments") or {}}
        prompt = await request("prompts/get", asked)
        return {"content": [message["content"] for message in prompt["messages"]]}
    except RpcError as error:
        return text_result(str(error), error=True)


def _as_content(resource: Json) -> Json:
    if "text" in resource:
        return {"type": "text", "text": resource["text"]}
    if (resource.get("mimeType") or "").startswith("image/"):
        return {"type": "image", "data": resource["blob"], "mimeType": resource["mimeType"]}
    return {"type": "resource", "resource": resource}
