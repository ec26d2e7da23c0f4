"""OpenAI Chat Completions."""

import time
from collections.abc import Iterator

from ..replies import Call, Reply, new_id
from ..request import Json, Part, Request, Tool, call_part, parts_of, text_of

NAME = "chat"
CONVERSATION = "messages"


def parts(body: Json) -> Iterator[Part]:
    for message in body["messages"]:
        if message["role"] == "tool":
            yield Part("tool", text_of(message.get("content")))
        else:
            yield from parts_of(message["role"], message.get("content"))
        for call in message.get("tool_calls") or ():
            yield call_part(call["function"]["name"], call["function"]["arguments"])


def tools(body: Json) -> list[Tool]:
    specs = (tool[tool.get("type", "function")] for tool in body.get("tools") or ())
    return [Tool(spec["name"], spec.get("parameters", {})) for spec in specs]


def answer(request: Request, reply: Reply, calls: list[Call]) -> Json:
    message: Json = {"role": "assistant", "content": reply.text or None}
    if calls:
        message["tool_calls"] = [
            {
                "index": i,
                "id": new_id("call"),
                "type": "function",
                "function": {"name": c.name, "arguments": c.arguments},
            }
            for i, c in enumerate(calls)
        ]
    return {
        "id": new_id("chatcmpl"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {
            "prompt_tokens": reply.usage.prompt,
            "completion_tokens": reply.usage.output,
            "total_tokens": reply.usage.prompt + reply.usage.output,
            "prompt_tokens_details": {"cached_tokens": reply.usage.cache_read},
        },
    }


def events(answer: Json) -> Iterator[Json | str]:
    chunk = answer | {"object": "chat.completion.chunk"}
    choice = answer["choices"][0]
    yield chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}], "usage": None}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield "[DONE]"
