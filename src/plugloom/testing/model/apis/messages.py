"""Anthropic Messages."""

import json
from collections.abc import Iterator

from ..replies import Call, Reply, new_id
from ..request import Json, Part, Request, Tool, call_part, parts_of, text_of

NAME = "messages"
CONVERSATION = "messages"


def parts(body: Json) -> Iterator[Part]:
    yield from parts_of("system", body.get("system"))
    for message in body["messages"]:
        content = message["content"]
        for block in content if isinstance(content, list) else [content]:
            match block:
                case {"type": "tool_use"}:
                    yield call_part(block["name"], block["input"])
                case {"type": "tool_result"}:
                    yield Part("tool", text_of(block.get("content")))
                case _:
                    yield from parts_of(message["role"], block)


def tools(body: Json) -> list[Tool]:
    return [Tool(tool["name"], tool.get("input_schema", {})) for tool in body.get("tools") or ()]


def answer(request: Request, reply: Reply, calls: list[Call]) -> Json:
    text: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    uses = [{"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": call.args} for call in calls]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": text + uses,
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.usage.input,
            "output_tokens": reply.usage.output,
            "cache_read_input_tokens": reply.usage.cache_read,
            "cache_creation_input_tokens": reply.usage.cache_write,
        },
    }


def events(answer: Json) -> Iterator[Json]:
    opening = {"content": [], "stop_reason": None, "usage": answer["usage"] | {"output_tokens": 0}}
    yield {"type": "message_start", "message": answer | opening}
    for index, block in enumerate(answer["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": answer["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": answer["usage"]}
    yield {"type": "message_stop"}
