"""A second client of Codex's app-server, beside the terminal interface. Both are asked, and the first answer counts."""

import asyncio
import itertools
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
import psutil
from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

import plugloom
from plugloom.adapters.common.base import Json, Launch
from plugloom.runtime.link import Unavailable

from .config import GRAMMAR, HEADLESS

PATIENCE = 10.0
RETRY_SECONDS = 0.3
_END_SECONDS = 4
_CONFIGURING = ("-c", "--config", "--enable", "--disable", "--strict-config")
_NOT_FOR_A_SERVER = ("--remote", "--cloud", "-p", "--profile", "--oss", "--worktree")
_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")
_QUESTION = "item/tool/requestUserInput"
_CHATTER = ("item/agentMessage/delta", "item/reasoning/textDelta", "item/reasoning/summaryTextDelta")


def socket_of(launch: Launch) -> Path:
    return launch.folder / f"{launch.notes.nonce}.sock"  # the server before a restart removes its own as it ends


def end_earlier(launch: Launch) -> None:
    """Until the server from before a restart has ended, it holds the conversation, which would open read-only."""
    addresses = {f"unix://{log.with_suffix('.sock')}" for log in launch.folder.glob("*.log")}
    if not addresses:
        return
    servers = [one for one in psutil.process_iter(["cmdline"]) if addresses.intersection(one.info["cmdline"] or ())]
    _, lingering = psutil.wait_procs(servers, timeout=_END_SECONDS)
    for server in lingering:
        with suppress(psutil.Error):
            server.kill()


def obstacle(launch: Launch) -> str | None:
    """Why this launch cannot run on an app-server."""
    if not launch.terminal or GRAMMAR.first_word(launch.args) in HEADLESS:
        return "Without its terminal interface Codex shows no dialog, and takes no further prompt."
    if flag := next((flag for flag in _NOT_FOR_A_SERVER if GRAMMAR.has(launch.args, flag)), None):
        return f"Codex's app-server does not take {flag}."
    return None


def wrapper(launch: Launch, args: list[str]) -> list[str]:
    """What goes before `codex` on the command line. The server runs the hooks, so it gets the settings too."""
    settings = [word for one in GRAMMAR.read(args) if one.flag in _CONFIGURING for word in one.words]
    script = str(Path(__file__).with_name("with_server.py"))
    return [sys.executable, "-I", "-S", script, str(socket_of(launch)), json.dumps(settings)]


@dataclass
class Request:
    """One dialog."""

    id: int | str
    dialog: str
    """Our name for it: its call's id, which the hook knows sooner, unless that call has had a dialog before."""
    params: Json
    item: Json
    """What Codex has said of the call, such as a patch's changes."""
    resolved: asyncio.Event = field(default_factory=asyncio.Event)
    declined: asyncio.Event = field(default_factory=asyncio.Event)


class AppServer:
    def __init__(self, socket: Path, on_change: Callable[[Request], Awaitable[None]]) -> None:
        self._socket, self._on_change = socket, on_change
        self._line: ClientConnection | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._requests: dict[str, Request] = {}
        self._items: dict[str, Json] = {}
        self._followed: set[str] = set()
        self._newest = ""
        """The conversation that the terminal has begun last. Codex's hooks name it only from its first prompt on."""

    async def run(self) -> None:
        """Stay connected until cancelled."""
        while True:
            with suppress(OSError, WebSocketException, Unavailable):
                await self._listen()
            self._line = None
            self._followed.clear()
            await asyncio.sleep(RETRY_SECONDS)

    async def follow(self, thread: str) -> None:
        """Be asked along with the terminal. Codex repeats the requests that are open."""
        if thread and self._line and thread not in self._followed:
            self._followed.add(thread)
            try:
                await self._call("thread/resume", threadId=thread, excludeTurns=True)
            except Unavailable:  # it is not saved yet
                self._followed.discard(thread)

    def forget_newest(self) -> None:
        self._newest = ""

    async def answer(self, dialog: str, *, yes: bool, picked: list[list[str]]) -> bool:
        """False if the terminal was first. Codex does not say whose answer it took, but the call's fate does."""
        try:
            async with asyncio.timeout(PATIENCE):
                while (request := self._requests.get(dialog)) is None:
                    await asyncio.sleep(0.01)
                if request.resolved.is_set():
                    return False
                await self._send({"id": request.id, "result": _result(request, yes, picked)})
                await request.resolved.wait()
        except TimeoutError:
            raise Unavailable(f"Codex did not take the answer in {PATIENCE:g} s.") from None
        if "questions" in request.params:
            return True
        with suppress(TimeoutError):
            await asyncio.wait_for(request.declined.wait(), 0.2 if yes else 3)
        return request.declined.is_set() != yes

    async def say(self, session: str, text: str) -> None:
        thread = self._newest or session or next(iter((await self._call("thread/loaded/list"))["data"]), "")
        await self._call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])

    async def interrupt(self, session: str, turn: str) -> None:
        await self._call("turn/interrupt", threadId=session, turnId=turn)

    async def _listen(self) -> None:
        async with unix_connect(str(self._socket), "ws://localhost/", compression=None, max_size=None) as line:
            client = {"name": "plugloom", "version": plugloom.__version__}
            capabilities = {"experimentalApi": True, "optOutNotificationMethods": _CHATTER}
            hello = {"id": 0, "method": "initialize", "params": {"clientInfo": client, "capabilities": capabilities}}
            await line.send(json.dumps(hello))
            await line.recv()
            await line.send('{"method":"initialized"}')
            self._line = line
            async for message in line:
                await self._take(orjson.loads(message))

    async def _take(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method is None and (reply := self._replies.pop(message["id"], None)) and not reply.done():
            reply.set_result(message)
        elif method in (*_APPROVALS, _QUESTION):
            await self._open(message["id"], params)
        elif method == "serverRequest/resolved":
            for request in [one for one in self._requests.values() if one.id == params["requestId"]]:
                request.resolved.set()
                await self._on_change(request)
        elif method == "item/started" and params["item"]["type"] == "fileChange":
            self._items[params["item"]["id"]] = params["item"]
        elif method == "item/completed":
            self._complete(params["item"])
        elif method == "thread/started" and _is_main(params["thread"]):
            self._newest = params["thread"]["id"]

    async def _open(self, id: int | str, params: Json) -> None:
        call = params["itemId"]
        if all(request.id != id for request in self._requests.values()):
            dialog = f"{call}/{id}" if call in self._requests else call
            self._requests[dialog] = Request(id, dialog, params, self._items.get(call, {}))
            await self._on_change(self._requests[dialog])

    def _complete(self, item: Json) -> None:
        self._items.pop(item["id"], None)
        for request in [one for one in self._requests.values() if one.params["itemId"] == item["id"]]:
            if item.get("status") == "declined":
                request.declined.set()
            if request.resolved.is_set():
                del self._requests[request.dialog]

    async def _call(self, method: str, **params: object) -> Any:
        id = next(self._ids)
        reply = self._replies[id] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"id": id, "method": method, "params": params})
            message = await asyncio.wait_for(reply, PATIENCE)
        except TimeoutError:
            raise Unavailable(f"Codex gave no answer in {PATIENCE:g} s.") from None
        finally:
            self._replies.pop(id, None)
        if "error" in message:
            raise Unavailable(f"Codex refused it: {message['error'].get('message')}.")
        return message["result"]

    async def _send(self, message: Json) -> None:
        if self._line is None:
            raise Unavailable("Codex's app-server is not answering.")
        try:
            await self._line.send(json.dumps(message))
        except WebSocketException:
            raise Unavailable("Codex's app-server has gone.") from None


def _is_main(thread: Json) -> bool:
    return not thread.get("ephemeral") and not isinstance(thread.get("source"), dict)


def _result(request: Request, yes: bool, picked: list[list[str]]) -> Json:
    if "questions" in request.params:
        pairs = zip(request.params["questions"], picked, strict=False)  # a no leaves them all unanswered
        return {"answers": {question["id"]: {"answers": answers} for question, answers in pairs}}
    return {"decision": "accept" if yes else "decline"}
