"""JSON-RPC with one relay, which has seen to the handshake."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable

from plugloom.model.errors import Refused

from .protocol import INTERNAL_ERROR, Json, Progress, RpcError, encoded

_log = logging.getLogger("plugloom")


class Session:
    def __init__(
        self, answer: Callable[[str, Json, Progress], Awaitable[Json]], ready: Callable[[str], Awaitable[None]]
    ) -> None:
        """`ready` is awaited before the first list of each kind: a CLI that runs one turn never fetches a second."""
        self._answer, self._ready = answer, ready
        self._fetched: set[str] = set()
        self._open: dict[str, asyncio.Task[None]] = {}
        self.outbox: asyncio.Queue[bytes] = asyncio.Queue()

    def receive(self, line: bytes) -> None:
        try:
            message = _parsed(line)
            method, params = str(message["method"]), dict(message.get("params") or {})
        except (ValueError, LookupError, TypeError, RecursionError):
            return
        if "id" in message:
            key = repr(message["id"])
            self._open[key] = task = asyncio.create_task(self._respond(message["id"], method, params))
            task.add_done_callback(lambda _: self._open.pop(key, None))
        elif method == "notifications/cancelled" and (cancelled := self._open.get(repr(params.get("requestId")))):
            cancelled.cancel()

    def notify(self, method: str, **params: object) -> None:
        self._send({"method": method, "params": params})

    def close(self) -> None:
        for task in self._open.values():
            task.cancel()

    async def _respond(self, request: object, method: str, params: Json) -> None:
        def progress(report: Json) -> None:
            if token is not None:
                self.notify("notifications/progress", progressToken=token, **report)

        try:
            token = (params.get("_meta") or {}).pop("progressToken", None)
            if method.endswith("/list") and method not in self._fetched:
                self._fetched.add(method)
                await self._ready(method)
            self._send({"id": request, "result": await self._answer(method, params, progress)})
        except RpcError as error:
            self._send({"id": request, "error": error.json})
        except Exception as error:
            if not isinstance(error, Refused):
                _log.exception("the gateway failed on %s", method)
            self._send({"id": request, "error": RpcError(INTERNAL_ERROR, str(error)).json})

    def _send(self, message: Json) -> None:
        self.outbox.put_nowait(encoded(message))


def _parsed(line: bytes) -> Json:
    """Unlike orjson, this keeps every digit of a long number. Half a character, which no server takes, becomes `?`."""
    message: Json = json.loads(line)
    return json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace")) if b"\\ud" in line else message
