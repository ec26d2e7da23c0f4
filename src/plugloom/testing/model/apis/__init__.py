"""The wire formats: one module an API, each with the functions of `Api`."""

from collections.abc import Iterable
from typing import Protocol

from ..replies import Call, Reply
from ..request import Json, Part, Request, Tool
from . import chat, gemini, messages, responses


class Api(Protocol):
    NAME: str
    CONVERSATION: str  # the field without which a request is refused

    def parts(self, body: Json) -> Iterable[Part]: ...
    def tools(self, body: Json) -> Iterable[Tool]: ...
    def answer(self, request: Request, reply: Reply, calls: list[Call]) -> Json: ...
    def events(self, answer: Json) -> Iterable[Json | str]: ...


ENDPOINTS: dict[str, Api] = {
    "/messages": messages,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
