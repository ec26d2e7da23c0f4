"""What client.pl does, for a system without Perl: carry one hook's payload to the host, and its answer back.

It runs under `python -I -S` from the launch folder, with a call to `main` added at its end. It uses only modules that
are built into Python, as `socket` or `json` would double its cost, and whatever goes wrong, it says nothing.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

PROBE_SECONDS = 0.1
TICKET = b"\0"
"""Starts an answer that says that plugins are still at work. The rest is what to ask again with."""
MISSED = "missed"
"""The file that lists the events which the host did not get."""


def main(folder: str, socket: str, token: str, patience: float, notices: "dict[str, bytes]") -> None:
    """`notices` holds, for each route on which the CLI can show text, the answer that says that the host is away."""
    route, told, hung = sys.argv[1], f"{folder}/told", f"{folder}/hung"
    _signal.signal(_signal.SIGALRM, give_up)
    _signal.setitimer(_signal.ITIMER_REAL, patience)
    payload = b"".join(iter(lambda: posix.read(0, 1 << 20), b""))
    try:
        if posix.access(hung, posix.F_OK):
            post(socket, token, "ping", b"", PROBE_SECONDS)
            unmark(hung)
        answer = post(socket, token, route, payload, patience)
        while answer.startswith(TICKET):
            answer = post(socket, token, "answer", b'{"ticket":"%s"}' % answer[1:], patience)
        unmark(told)
    except OSError as error:
        if isinstance(error, TimeoutError):
            mark(hung)
        if route != "status":
            append(f"{folder}/{MISSED}", route)
        answer = notices[route] if route in notices and mark(told) else b""
    while answer:
        answer = answer[posix.write(1, answer) :]


def post(socket: str, token: str, route: str, payload: bytes, seconds: float) -> bytes:
    # A host that wakes up after `until` knows that its answer would go nowhere.
    body = b'{"until":%f,"hold":%f,"payload":%s}' % (time.time() + seconds, seconds / 2, payload.strip() or b"{}")
    head = f"POST /agent/{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n"
    head += "Content-Type: application/json\r\n"
    _signal.setitimer(_signal.ITIMER_REAL, seconds)
    reply = b""
    try:
        host = _socket.socket(_socket.AF_UNIX)
        host.connect(socket)
        try:
            host.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            while more := host.recv(1 << 20):
                reply += more
        except ConnectionError:  # a host that refuses a request, as for its size, hangs up without reading the rest
            reply = reply or host.recv(1 << 16)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    if not reply:
        raise ConnectionError
    return reply.partition(b"\r\n\r\n")[2] if reply[9:12] == b"200" else b""


def append(path: str, line: str) -> None:
    try:
        file = posix.open(path, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o600)
        posix.write(file, f"{line}\n".encode())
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
