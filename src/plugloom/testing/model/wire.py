"""The HTTP side of the scripted model: routes, keys, refusals and streams."""

import json
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, Protocol

from .apis import ENDPOINTS, Api
from .replies import Call, Reply
from .request import Json, Request

ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}


class Model(Protocol):
    """What is served."""

    key: str | None
    apis: Collection[str]
    models: Sequence[str]
    context: int | None
    headers: dict[str, str]
    hits: list[tuple[str, str, dict[str, str]]]
    closed: bool

    def answer(self, request: Request) -> tuple[Reply, list[Call]]: ...


class Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: Model, port: int) -> None:
        self.model = model
        super().__init__(("127.0.0.1", port), Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would look up its own name, which can take seconds


class Handler(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a CLI hangs up when it is interrupted
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        if not self._admitted():
            return
        if self._route.endswith("/models"):
            facts = {"object": "model", "owned_by": "plugloom", "context_length": self.server.model.context}
            listed = [{"id": name, **facts} for name in self.server.model.models]
            self._send(200, {"object": "list", "data": listed})
        else:
            self._refuse(404, f"no such path: {self._route}")

    def do_POST(self) -> None:
        raw = self._read()
        if not self._admitted():
            return
        api = next((api for end, api in ENDPOINTS.items() if self._route.endswith(end)), None)
        if self._route.endswith(("/count_tokens", ":countTokens")):
            self._send(200, {"input_tokens": len(raw) // 4, "totalTokens": len(raw) // 4})
        elif api is None or api.NAME not in self.server.model.apis:
            self._refuse(404, f"no such path: {self._route}")
        else:
            self._converse(api, raw)

    def _converse(self, api: Api, raw: bytes) -> None:
        try:
            body = json.loads(raw)
            if not body.get(api.CONVERSATION):
                return self._refuse(400, f"{api.CONVERSATION}: field required")
            parts, tools = list(api.parts(body)), list(api.tools(body))
        except (ValueError, LookupError, TypeError, AttributeError) as fault:
            return self._refuse(400, f"not a {api.NAME} request: {fault!r}")
        request = Request(api.NAME, self.path, time.monotonic(), self._headers, body, parts, tools)
        reply, calls = self.server.model.answer(request)
        if reply.status != 200:
            return self._refuse(reply.status, reply.text)
        answer = api.answer(request, reply, calls)
        streams = body.get("stream") or self._route.endswith(":streamGenerateContent")
        return self._send(200, "".join(map(_event, api.events(answer))) if streams else answer)

    @property
    def _route(self) -> str:
        return self.path.partition("?")[0]

    @property
    def _headers(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.headers.items()}

    def _admitted(self) -> bool:
        model = self.server.model
        if model.closed:  # a kept-alive connection must not outlive the server
            raise ConnectionAbortedError
        model.hits.append((self.command, self.path, self._headers))
        given = (self.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
        if model.key is None or model.key in (key.removeprefix("Bearer ") for key in given):
            return True
        self._refuse(401, "invalid API key")
        return False

    def _read(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def _refuse(self, status: int, message: str) -> None:
        """Send an error in a shape that clients of all four APIs read."""
        kind = ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        self._send(status, {"type": "error", "error": {"type": kind, "code": status, "message": message}})

    def _send(self, status: int, content: Json | str) -> None:
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if isinstance(content, str) else "application/json")
        self.send_header("content-length", str(len(data)))
        for name, value in self.server.model.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def _event(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
