"""OpenAI Responses."""

import time
from collections.abc import Iterator

from ..replies import Call, Reply, new_id
from ..request import Json, Part, Request, Tool, call_part, parts_of, text_of

NAME = "responses"
CONVERSATION = "input"


def parts(body: Json) -> Iterator[Part]:
    yield from parts_of("system", body.get("instructions"))
    for item in _items(body):
        match item.get("type"):
            case "function_call" | "custom_tool_call":
                yield call_part(item["name"], item.get("arguments", item.get("input")))
            case "function_call_output" | "custom_tool_call_output":
                yield Part("tool", text_of(item["output"]))
            case "agent_message":  # how Codex hands a subagent its task
                yield from parts_of("user", item.get("content"))
            case "message" | None:
                yield from parts_of(item["role"], item.get("content"))


def tools(body: Json) -> Iterator[Tool]:
    for holder in [body, *_items(body)]:
        for tool in holder.get("tools") or ():
            namespace = tool["name"] if tool["type"] == "namespace" else None
            for spec in tool["tools"] if namespace else [tool]:
                yield Tool(spec.get("name") or spec["type"], spec.get("parameters") or {}, namespace)


def answer(request: Request, reply: Reply, calls: list[Call]) -> Json:
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message: Json = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    items = ([message] if reply.text else []) + [_call(call) for call in calls]
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "status": "completed",
        "output": [item | {"status": "completed"} for item in items],
        "usage": {
            "input_tokens": reply.usage.prompt,
            "output_tokens": reply.usage.output,
            "total_tokens": reply.usage.prompt + reply.usage.output,
            "input_tokens_details": {"cached_tokens": reply.usage.cache_read},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def events(answer: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": answer | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(answer["output"]):
        at = {"item_id": item["id"], "output_index": index}
        added = {"type": "response.output_item.added", "output_index": index}
        if item["type"] == "message":
            part, at = item["content"][0], at | {"content_index": 0}
            yield added | {"item": item | {"content": []}}
            yield at | {"type": "response.content_part.added", "part": part | {"text": ""}}
            yield at | {"type": "response.output_text.delta", "delta": part["text"]}
            yield at | {"type": "response.output_text.done", "text": part["text"]}
            yield at | {"type": "response.content_part.done", "part": part}
        else:
            field = "arguments" if item["type"] == "function_call" else "input"
            yield added | {"item": item | {field: ""}}
            yield at | {"type": f"response.{item['type']}_{field}.delta", "delta": item[field]}
            yield at | {"type": f"response.{item['type']}_{field}.done", field: item[field]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": answer}


def _items(body: Json) -> list[Json]:
    items: list[Json] | str = body["input"]
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def _call(call: Call) -> Json:
    item = {"call_id": new_id("call"), "name": call.name} | ({"namespace": call.namespace} if call.namespace else {})
    if isinstance(call.args, str):
        return item | {"type": "custom_tool_call", "id": new_id("ctc"), "input": call.args}
    return item | {"type": "function_call", "id": new_id("fc"), "arguments": call.arguments}
