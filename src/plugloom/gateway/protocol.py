"""MCP as plain JSON. What passes through is never rebuilt from models, so no field is lost on the way."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from plugloom.model.text import estimate_tokens

Json = dict[str, Any]
Progress = Callable[[Json], None]
"""Takes the parameters of a progress notification, less its token."""

METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR, RESOURCE_NOT_FOUND = -32601, -32602, -32603, -32002


class RpcError(Exception):
    """An error response, which goes to the CLI as it is."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.json = {"code": code, "message": message} | ({} if data is None else {"data": data})


@dataclass(frozen=True, eq=False)
class Catalogue:
    """What a server or a skill has, under its own names. A change makes a new one."""

    tools: Sequence[Json] = ()
    prompts: Sequence[Json] = ()
    resources: Sequence[Json] = ()
    templates: Sequence[Json] = ()
    instructions: str = ""
    faults: Sequence[str] = ()
    """A sentence on each list or entry that had to be left out."""


def encoded(message: Json) -> bytes:
    """A JSON-RPC message as a line."""
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def compact(value: object) -> str:
    """JSON for a model to read."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def text_result(text: str, *, error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": error}


def tokens_of(*tools: Json) -> int:
    """An estimate of what these definitions add to a request. A model is shown no other field."""
    shown = ([tool.get(field) for field in ("name", "description", "inputSchema")] for tool in tools)
    return sum(estimate_tokens(compact(fields)) for fields in shown)
