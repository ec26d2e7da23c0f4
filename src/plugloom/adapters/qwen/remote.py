"""Qwen Code's two files for a program beside it: it writes its events to one, and reads commands from the other."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

import orjson

from plugloom.adapters.common.base import Json, Launch
from plugloom.adapters.common.files import section
from plugloom.adapters.common.records import parse
from plugloom.runtime.link import Unavailable

EVENTS, COMMANDS = "qwen-events.jsonl", "qwen-commands.jsonl"
THEIR_FLAGS = ("--json-file", "--json-fd", "--input-file")
PATIENCE = 10.0
_LOOK_SECONDS = 0.02


def flags(launch: Launch) -> list[str]:
    return [f"--json-file={launch.write(EVENTS, '')}", f"--input-file={launch.write(COMMANDS, '')}"]


@dataclass
class Request:
    """A dialog of the main agent."""

    id: str
    dialog: str
    """Our name for it."""
    call: Json
    allowed: bool | None = None
    """None while it is open."""
    answer_was_late: bool = False


class Remote:
    def __init__(self, launch: Launch, dialogs_like: Callable[[Json], list[str]]) -> None:
        """`dialogs_like` names the open dialogs with this tool and input, as their hook knows no id."""
        self._dialogs_like = dialogs_like
        self._events, self._commands = launch.folder / EVENTS, launch.folder / COMMANDS
        self._offset = 0
        self._requests: dict[str, Request] = {}
        self._changed: dict[str, Request] = {}

    def news(self) -> list[Request]:
        """The requests that have opened or closed since this was last asked. A new host reads from the start."""
        self._read()
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def submit(self, text: str) -> None:
        self._command(type="submit", text=text)

    async def confirm(self, dialog: str, *, allowed: bool) -> bool:
        """False if the terminal was first."""
        try:
            async with asyncio.timeout(PATIENCE):
                while (request := self._named(dialog)) is None:
                    await self._pause()
                self._read()
                if request.allowed is not None:
                    return False
                self._command(type="confirmation_response", request_id=request.id, allowed=allowed)
                while request.allowed is None:
                    await self._pause()
        except TimeoutError:
            raise Unavailable(f"Qwen Code did not take the answer in {PATIENCE:g} s.") from None
        return request.allowed == allowed and not request.answer_was_late

    async def _pause(self) -> None:
        await asyncio.sleep(_LOOK_SECONDS)
        self._read()

    def _named(self, dialog: str) -> Request | None:
        return next((request for request in self._requests.values() if request.dialog == dialog), None)

    def _command(self, **command: object) -> None:
        try:
            with self._commands.open("ab") as file:
                file.write(orjson.dumps(command) + b"\n")
        except OSError as error:
            raise Unavailable(f"{self._commands} cannot be written: {error.strerror}.") from None

    def _read(self) -> None:
        if not self._events.exists():
            return
        with self._events.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                if line.startswith(b'{"type":"control_'):
                    self._take(parse(line))

    def _take(self, event: Json) -> None:
        response = section(event, "response")
        if event["type"] == "control_request":
            id, call = event["request_id"], event["request"]
            dialog = next((name for name in self._dialogs_like(call) if not self._named(name)), id)
            self._requests[id] = self._changed[id] = Request(id, dialog, call)
        elif (request := self._requests.get(response.get("request_id", ""))) is None:
            return
        elif response.get("subtype") == "error":
            request.answer_was_late = True
        else:
            request.allowed, request.call = bool(section(response, "response").get("allowed")), {}
            self._changed[request.id] = request
