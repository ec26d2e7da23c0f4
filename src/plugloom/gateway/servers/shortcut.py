"""Tool calls to a local server, sent past the SDK's session, which alone would double the time of a quick call."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from plugloom.model.errors import Refused

from ..protocol import INTERNAL_ERROR, Json, Progress, RpcError, encoded
from .faults import Lost

FIRST_ID = 1 << 30
"""The session counts up from 0. Ours are numbers too, as some servers take no other kind."""


class Shortcut:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._ids = itertools.count(FIRST_ID)
        self._open: dict[int, tuple[asyncio.Future[Json], Progress]] = {}

    async def call(self, params: Json, progress: Progress) -> Json:
        request, answer = next(self._ids), asyncio.get_running_loop().create_future()
        self._open[request] = answer, progress
        meta = (params.get("_meta") or {}) | {"progressToken": request}
        self._write(encoded({"id": request, "method": "tools/call", "params": params | {"_meta": meta}}))
        try:
            message = await answer
        except asyncio.CancelledError:
            self._write(encoded({"method": "notifications/cancelled", "params": {"requestId": request}}))
            raise
        finally:
            del self._open[request]
        match message:
            case {"result": dict(result)}:
                return result
            case {"error": dict(error)}:
                code = error["code"] if isinstance(error.get("code"), int) else INTERNAL_ERROR
                raise RpcError(code, str(error.get("message")), error.get("data"))
        raise Refused("Its answer is not valid MCP.")

    def take(self, message: Any) -> bool:
        """Whether this message from the server is about one of these calls, be it a cancelled one."""
        match message:
            case {"method": "notifications/progress", "params": {"progressToken": int(token), "progress": _}}:
                if token in self._open:
                    report = dict(message["params"])
                    del report["progressToken"]
                    self._open[token][1](report)
                return token >= FIRST_ID
            case {"id": int(request)} if request >= FIRST_ID and "method" not in message:
                if request in self._open and not (answer := self._open[request][0]).done():
                    answer.set_result(dict(message))
                return True
        return False

    def close(self) -> None:
        for answer, _ in self._open.values():
            if not answer.done():
                answer.set_exception(Lost("The connection to it was lost."))
