"""Tools that stand in for resources and prompts, where a CLI cannot learn of those while it runs."""

import orjson

from ..protocol import Catalogue, Json, Progress, RpcError, text_result
from .upstream import Upstream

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
    lacking = [_READ] * bool((catalogue.resources or catalogue.templates) and not launched_with.get("resources"))
    lacking += [_GET] * bool(catalogue.prompts and launched_with.get("pair"))
    taken = {tool["name"] for tool in catalogue.tools}
    return [tool | {"name": f"mcp_{tool['name']}"} if tool["name"] in taken else tool for tool in lacking]


async def answer(upstream: Upstream, tool: str, arguments: Json, progress: Progress) -> Json:
    catalogue = upstream.catalogue or Catalogue()
    try:
        if tool.endswith(_READ["name"]):
            if not arguments.get("uri"):
                return text_result(orjson.dumps([*catalogue.resources, *catalogue.templates]).decode())
            read = await upstream.request("resources/read", {"uri": arguments["uri"]}, progress)
            return {"content": [_as_content(resource) for resource in read["contents"]]}
        if not arguments.get("name"):
            return text_result(orjson.dumps(catalogue.prompts).decode())
        asked = {"name": arguments["name"], "arguments": arguments.get("arguments") or {}}
        prompt = await upstream.request("prompts/get", asked, progress)
        return {"content": [message["content"] for message in prompt["messages"]]}
    except RpcError as error:
        return text_result(str(error), error=True)


def _as_content(resource: Json) -> Json:
    if "text" in resource:
        return {"type": "text", "text": resource["text"]}
    if (resource.get("mimeType") or "").startswith("image/"):
        return {"type": "image", "data": resource["blob"], "mimeType": resource["mimeType"]}
    return {"type": "resource", "resource": resource}
