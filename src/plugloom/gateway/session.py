"""JSON-RPC with one relay, which has seen to the handshake."""

import asyncio
import json
import logging
import uuid
from collections.abc import Awaitable, Callable

from plugloom.model.errors import Refused

from .protocol import INTERNAL_ERROR, Json, Progress, RpcError, encoded

_log = logging.getLogger("plugloom")


class Session:
    def __init__(
        self,
        answer: Callable[[str, Json, Progress], Awaitable[Json]],
        ready: Callable[[], Awaitable[None]],
        roots_changed: Callable[[], None],
    ) -> None:
        """`ready` is awaited before the first list of each kind: a CLI that runs one turn never fetches a second."""
        self._answer, self._ready, self._roots_changed = answer, ready, roots_changed
        self._fetched: set[str] = set()
        self._open: dict[str, asyncio.Task[None]] = {}
        self._asked: dict[str, asyncio.Future[Json]] = {}
        self.outbox: asyncio.Queue[bytes] = asyncio.Queue()

    @property
    def busy(self) -> bool:
        """The CLI is waiting for an answer."""
        return bool(self._open)

    def receive(self, line: bytes) -> None:
        try:
            message = dict(_parsed(line))
            method, params = str(message.get("method", "")), dict(message.get("params") or {})
        except (ValueError, TypeError, RecursionError):
            return
        if not method:
            if asked := self._asked.pop(str(message.get("id")), None):
                asked.set_result(message)
        elif "id" in message:
            key = repr(message["id"])
            self._open[key] = task = asyncio.create_task(self._respond(message["id"], method, params))
            task.add_done_callback(lambda _: self._open.pop(key, None))
        elif method == "notifications/cancelled" and (cancelled := self._open.get(repr(params.get("requestId")))):
            cancelled.cancel()
        elif method == "notifications/roots/list_changed":
            self._roots_changed()

    def notify(self, method: str, **params: object) -> None:
        self._send({"method": method, "params": params})

    async def ask(self, method: str, params: Json) -> Json:
        """Send the CLI a request, and wait for its result. Raises `RpcError`."""
        request = uuid.uuid4().hex  # the CLI outlasts the host, so a counter would repeat itself
        self._asked[request] = answered = asyncio.get_running_loop().create_future()
        self._send({"id": request, "method": method, "params": params})
        try:
            message = await asyncio.shield(answered)
        finally:
            if self._asked.pop(request, None):
                self.notify("notifications/cancelled", requestId=request)
        if error := message.get("error"):
            raise RpcError(error.get("code", INTERNAL_ERROR), error.get("message", ""), error.get("data"))
        return dict(message.get("result") or {})

    def close(self) -> None:
        for task in self._open.values():
            task.cancel()
        while self._asked:
            self._asked.popitem()[1].set_result({"error": {"message": "The CLI has closed its connection."}})

    async def _respond(self, request: object, method: str, params: Json) -> None:
        def progress(report: Json) -> None:
            if token is not None:
                self.notify("notifications/progress", progressToken=token, **report)

        try:
            token = (params.get("_meta") or {}).pop("progressToken", None)
            if method.endswith("/list") and method not in self._fetched:
                self._fetched.add(method)
                await self._ready()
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
    """Half a character, which no server takes, becomes `?`."""
    message: Json = json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))
    return message
