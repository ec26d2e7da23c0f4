"""What hook_client.pl does, in Python: carry one hook's payload to the host, and its answer back.

The launcher uses it for the hooks that come to its port. On a system without Perl it also runs by itself, under
`python -I -S` from the launch folder, with a call to `main` added at its end. So it uses only modules that are built
into Python, as `socket` or `json` would double its cost, and whatever goes wrong, it says nothing.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

PROBE_SECONDS = 0.1
TICKET = b"\0"
"""Starts an answer that says that plugins are still at work. The rest is what to ask again with."""
MISSED = "missed"
"""The file that lists the events which the host did not get."""
SETTINGS = "hook.json"
"""The file from which the launcher makes its `HookClient`."""
SKIP = "Plugloom-Skip"
"""A header on the launcher's port. A payload that ends in its value is answered with nothing, and goes no further."""


class HookClient:
    def __init__(self, folder: str, socket: str, token: str, patience: float, notices: "dict[str, str]") -> None:
        """`notices` has, for each route on which the CLI can show text, the answer that says that the host is away."""
        self.folder, self.token = folder, token
        self._socket, self._patience, self._notices = socket, patience, notices

    def carry(self, route: str, payload: bytes, is_awaited: "Callable[[], bool]" = lambda: True) -> bytes:
        """The host's answer, or nothing. `is_awaited` is asked each time that the host wants longer."""
        told, hung = f"{self.folder}/told", f"{self.folder}/hung"
        try:
            if posix.access(hung, posix.F_OK):
                self._post("ping", b"", PROBE_SECONDS)
                unmark(hung)
            answer = self._post(route, payload, self._patience)
            while answer.startswith(TICKET):
                if not is_awaited():
                    return b""
                answer = self._post("answer", b'{"ticket":"%s"}' % answer[1:], self._patience)
        except OSError as error:
            if isinstance(error, TimeoutError):
                mark(hung)
            if route != "status":
                append(f"{self.folder}/{MISSED}", route)
            return self._notices[route].encode() if route in self._notices and mark(told) else b""
        unmark(told)
        return answer

    def _post(self, route: str, payload: bytes, seconds: float) -> bytes:
        # A host that wakes up after `until` knows that its answer would go nowhere.
        body = b'{"until":%f,"hold":%f,"payload":%s}' % (time.time() + seconds, seconds / 2, payload.strip() or b"{}")
        head = (
            f"POST /agent/{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        )
        reply = b""
        host = _socket.socket(_socket.AF_UNIX)
        try:
            host.settimeout(seconds)
            host.connect(self._socket)
            try:
                host.sendall(f"{head}\r\n".encode() + body)
                while more := host.recv(1 << 16):
                    reply += more
            except ConnectionError:  # a host that refuses a request, as for its size, hangs up without reading the rest
                reply = reply or host.recv(1 << 16)
        finally:
            host.close()
        if not reply:
            raise ConnectionError
        return reply.partition(b"\r\n\r\n")[2] if reply[9:12] == b"200" else b""


def main(folder: str, socket: str, token: str, patience: float, notices: "dict[str, str]") -> None:
    _signal.signal(_signal.SIGALRM, give_up)
    _signal.setitimer(_signal.ITIMER_REAL, patience)  # a CLI may never close our input
    payload = b"".join(iter(lambda: posix.read(0, 1 << 20), b""))
    _signal.setitimer(_signal.ITIMER_REAL, 0)
    answer = HookClient(folder, socket, token, patience, notices).carry(sys.argv[1], payload)
    while answer:
        answer = answer[posix.write(1, answer) :]


def append(path: str, line: str) -> None:
    try:
        file = posix.open(path, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o600)
        try:
            posix.write(file, f"{line}\n".encode())
        finally:
            posix.close(file)
    except OSError:
        pass


def mark(path: str) -> bool:
    """False if the mark was there already. Hooks run side by side, and only one of them may tell the person."""
    try:
        posix.mkdir(path)
    except OSError:
        return False
    return True


def unmark(path: str) -> None:
    try:  # noqa: SIM105 (contextlib is not built in)
        posix.rmdir(path)
    except OSError:
        pass


def give_up(*_: object) -> None:
    raise TimeoutError
