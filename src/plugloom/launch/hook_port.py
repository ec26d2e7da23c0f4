"""Take a CLI's hooks over HTTP, from the CLI itself or from its shell, and carry them to the host.

That spares each hook a program's start. The port is the launcher's and not the host's, so it is held for as long as the
CLI runs, and a host that hangs costs one wait.
"""

import hmac
import json
import select
import socket
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from .hook_client import SETTINGS, SKIP, HookClient


def serve(descriptor: int, folder: str) -> None:
    """Answer on a listening socket for as long as this process lives."""
    listener = socket.socket(fileno=descriptor)
    client = HookClient(**json.loads(Path(folder, SETTINGS).read_bytes()))
    while True:
        try:
            connection, _ = listener.accept()
        except OSError:  # too many files are open, or the caller has gone already
            time.sleep(0.1)
        else:
            threading.Thread(target=_converse, args=(connection, client), daemon=True).start()


def _converse(connection: socket.socket, client: HookClient) -> None:
    with connection, suppress(OSError, ValueError):  # a traceback would land in the CLI's screen
        _Hooks(connection, client)


class _Hooks(BaseHTTPRequestHandler):
    """`POST /<event>`, with the hook's payload and the agent's token."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, client: HookClient) -> None:
        self._client = client
        super().__init__(connection, ("127.0.0.1", 0), None)  # type: ignore[arg-type]

    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, f"Bearer {self._client.token}".encode()):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        length = int(self.headers.get("Content-Length", 0))
        if len(payload := self.rfile.read(length)) < length:  # the CLI has called it off
            return
        answer = b""
        if not (SKIP in self.headers and payload.endswith(self.headers[SKIP].encode())):
            answer = self._client.carry(self.path.removeprefix("/"), payload, self._keep_waiting)
        self.send_response_only(HTTPStatus.OK)
        if answer:
            self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *args: object) -> None:
        """The terminal is the CLI's."""

    def _keep_waiting(self) -> bool:
        """False if the CLI has hung up. Otherwise it gets a sign of life, as Node gives up after five minutes."""
        readable, _, _ = select.select([self.connection], [], [], 0)
        if readable:
            return False
        self.send_response_only(HTTPStatus.PROCESSING)
        self.end_headers()
        return True
