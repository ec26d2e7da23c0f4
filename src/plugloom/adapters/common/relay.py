"""The MCP server that a CLI starts for the gateway. It carries lines between its standard streams and the host.

The CLI's connection ends here, so it outlasts the host: a CLI on HTTP would report a host that is away, and would not
hear from the next one. This runs under `python -I -S` from the launch folder, with a call to `main` added at its end.
"""

import _socket
import json
import os
import select
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
AWAY = "The plugloom host is not answering, so this tool is off for now. It comes back when the host does."
RETRY_SECONDS = 0.5
INTRODUCE = "plugloom/introduce"
"""The host's request for what the CLI gives a server. It comes only when a server is to be started."""


class Lines:
    """Whole lines, from bytes that come in pieces."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self.waiting = 0
        """The bytes of the line that is not yet whole."""

    def feed(self, piece: bytes) -> list[bytes]:
        self._pieces.append(piece)
        if b"\n" not in piece:
            self.waiting += len(piece)
            return []
        *lines, rest = b"".join(self._pieces).split(b"\n")
        self._pieces, self.waiting = [rest], len(rest)
        return lines


class Relay:
    def __init__(
        self, socket: str, token: str, patience: float, greeting: "Json", fixed: "Json", logins: "list[str]"
    ) -> None:
        self._env = {name: value for name, value in os.environ.items() if name not in logins}
        self._capabilities: Json | None = None
        """The CLI's. The host hears of the relay only once they are known."""
        self._socket, self._token, self._patience, self._greeting = socket, token, patience, greeting
        self._without_host: dict[str, Json] = {
            "tools/list": {"tools": fixed["tools"]},
            "tools/call": {"content": [{"type": "text", "text": AWAY}], "isError": True},
            "prompts/list": {"prompts": fixed["prompts"]},
            "resources/list": {"resources": []},
            "resources/templates/list": {"resourceTemplates": []},
        }
        self._host: _socket.socket | None = None
        self._from_host = Lines()
        self._admitted = self._away = self._greeted = self._pinged = False
        self._heard = 0.0
        self._open: dict[object, str] = {}
        """The method of each request that the host has yet to answer, by id."""

    def run(self) -> None:
        from_cli = Lines()
        while True:
            if self._host is None and self._capabilities is not None:
                self._connect()
            host = self._host
            wait = self._patience / 4 if self._open else None
            if host is None:
                wait = RETRY_SECONDS
            readable = select.select([0, host.fileno()] if host else [0], [], [], wait)[0]
            if host and host.fileno() in readable:
                self._receive(host)
            if 0 in readable:
                if not (piece := os.read(0, 1 << 18)):
                    return
                for line in from_cli.feed(piece):
                    self._ask(line)
            self._check_pulse()

    def _connect(self) -> None:
        """One request with no end: each chunk of it, and of its response, is a line of JSON."""
        head = "POST /agent/mcp HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
        self._host, self._from_host, self._admitted = _socket.socket(_socket.AF_UNIX), Lines(), False
        try:
            self._host.settimeout(self._patience)
            self._host.connect(self._socket)
            self._host.sendall(f"{head}Authorization: Bearer {self._token}\r\n\r\n".encode())
        except OSError:
            self._hang_up()

    def _receive(self, host: "_socket.socket") -> None:
        try:
            piece = host.recv(1 << 18)
        except OSError:
            piece = b""
        if not piece or not (self._admitted or piece.startswith(b"HTTP/1.1 200")):
            self._hang_up()
            time.sleep(0 if self._admitted else RETRY_SECONDS)
            return
        if self._away and self._greeted:
            for kind in self._greeting["capabilities"].keys() & {"tools", "prompts", "resources"}:
                _write(b'{"jsonrpc":"2.0","method":"notifications/%s/list_changed"}' % kind.encode())
        self._heard, self._admitted, self._pinged, self._away = time.monotonic(), True, False, False
        for line in self._from_host.feed(piece):
            if line.startswith(b"{"):  # the others are HTTP's own
                self._pass_to_cli(line)

    def _pass_to_cli(self, line: bytes) -> None:
        message = json.loads(line)
        if message.get("method") == INTRODUCE:
            introduction = {"env": self._env, "capabilities": self._capabilities}
            self._send(json.dumps({"id": message["id"], "result": introduction}).encode())
        elif "method" in message:
            if self._greeted or "id" in message:
                _write(line)
        elif self._open.pop(message["id"], None):
            _write(line)

    def _ask(self, line: bytes) -> None:
        try:
            message = json.loads(line)
            method, params = message.get("method"), message.get("params") or {}
        except (ValueError, AttributeError):
            return
        if method is None:  # the CLI's answer to a server's request
            self._send(line)
        elif "id" not in message:
            if method == "notifications/cancelled":
                self._open.pop(params.get("requestId"), None)
            self._send(line)
            self._greeted |= method == "notifications/initialized"
        elif method == "initialize":
            if (version := params.get("protocolVersion")) not in VERSIONS:
                version = VERSIONS[0]
            _answer(message["id"], result=self._greeting | {"protocolVersion": version})
            self._capabilities = params.get("capabilities") or {}
            if self._host is None:
                self._connect()
        elif method == "ping":
            _answer(message["id"], result={})
        elif method == "server/discover":  # so the CLI falls back to `initialize`
            _answer(message["id"], error={"code": -32601, "message": "Method not found"})
        elif self._away or self._host is None:
            self._stand_in(message["id"], method)
        else:
            if not self._open:
                self._heard = time.monotonic()
            self._open[message["id"]] = method
            self._send(line)

    def _send(self, line: bytes) -> None:
        try:
            if self._host:
                self._host.sendall(b"%x\r\n%s\n\r\n" % (len(line) + 1, line))
        except OSError:
            self._hang_up()

    def _check_pulse(self) -> None:
        """A tool may take its time, but a host that does not even answer a ping has hung."""
        silence = time.monotonic() - self._heard if self._open else 0
        if silence > self._patience and self._pinged:
            self._hang_up()
        elif silence > self._patience / 4 and not self._pinged:
            self._heard, self._pinged = time.monotonic(), True
            self._send(b'{"id":null,"method":"ping"}')

    def _hang_up(self) -> None:
        if self._host:
            self._host.close()
        self._host, self._away = None, True
        while self._open:
            self._stand_in(*self._open.popitem())

    def _stand_in(self, request: object, method: str) -> None:
        if method in self._without_host:
            _answer(request, result=self._without_host[method])
        else:
            _answer(request, error={"code": -32603, "message": AWAY})


def _answer(request: object, **outcome: object) -> None:
    _write(json.dumps({"jsonrpc": "2.0", "id": request, **outcome}).encode())


def _write(line: bytes) -> None:
    left = memoryview(line + b"\n")
    while left:
        select.select([], [1], [])  # a CLI may hand over a pipe that does not block
        left = left[os.write(1, left) :]


def main(socket: str, token: str, patience: float, greeting: "Json", fixed: "Json", logins: "list[str]") -> None:
    """`greeting` answers `initialize`, and the `fixed` tools and prompts are listed while the host is away.

    The variables among `logins` never leave this process.
    """
    try:
        Relay(socket, token, patience, greeting, fixed, logins).run()
    except (KeyboardInterrupt, BrokenPipeError):
        return
