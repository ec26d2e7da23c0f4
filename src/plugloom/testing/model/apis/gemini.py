"""Gemini generateContent."""

from collections.abc import Iterator

from ..replies import Call, Reply
from ..request import Json, Part, Request, Tool, call_part, parts_of

NAME = "gemini"
CONVERSATION = "contents"


def parts(body: Json) -> Iterator[Part]:
    yield from parts_of("system", body.get("systemInstruction", {}).get("parts"))
    for content in body["contents"]:
        for part in content["parts"]:
            if call := part.get("functionCall"):
                yield call_part(call["name"], call.get("args"))
            elif result := part.get("functionResponse"):
                yield Part("tool", "\n".join(map(str, result["response"].values())))
            else:
                yield from parts_of(content.get("role", "user"), part)


def tools(body: Json) -> list[Tool]:
    specs = (spec for tool in body.get("tools") or () for spec in tool.get("functionDeclarations", ()))
    return [Tool(spec["name"], spec.get("parametersJsonSchema") or spec.get("parameters", {})) for spec in specs]


def answer(request: Request, reply: Reply, calls: list[Call]) -> Json:
    said: list[Json] = [{"text": reply.text}] if reply.text else []
    said += [{"functionCall": {"name": call.name, "args": call.args}} for call in calls]
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": said}, "finishReason": "STOP"}],
        "modelVersion": request.model,
        "usageMetadata": {
            "promptTokenCount": reply.usage.prompt,
            "candidatesTokenCount": reply.usage.output,
            "cachedContentTokenCount": reply.usage.cache_read,
            "totalTokenCount": reply.usage.prompt + reply.usage.output,
        },
    }


def events(answer: Json) -> list[Json]:
    return [answer]
