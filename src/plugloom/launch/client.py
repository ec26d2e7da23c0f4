"""Talk to the host over its Unix socket, and start it on demand."""

from __future__ import annotations

import _socket  # `socket` and `http.client` take longer to import than a whole launch may
import json
import os
import sys
import time

import plugloom
import plugloom.home as home  # the `from` form would ask the package first, which imports importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STALE = 426
"""The status with which a host from another release answers."""
NOT_INSTALLED = 424
START_SECONDS = 60


class HostError(Exception):
    """The host refused a request, or cannot be reached. The message is for the person."""

    def __init__(self, message: str, status: int = 0, details: Any = None) -> None:
        super().__init__(message)
        self.status, self.details = status, details


class HostDown(HostError):
    """Nothing is listening, or the host went away in mid-request."""


def build() -> str:
    """Tells this installation from the one before an upgrade, even under the same version."""
    return f"{plugloom.__version__}+{int(os.stat(plugloom.__file__).st_mtime)}"


def control(method: str, path: str, body: object = None, *, timeout: float | None = 30) -> Any:
    """Call the control API as the person, and return its JSON. Starts the host if need be; raises `HostError`."""
    try:
        return request(method, path, body, timeout=timeout, current=True)
    except HostError as error:
        if error.status == STALE:
            stop_host()
        elif not isinstance(error, HostDown):
            raise
    start_host()
    return request(method, path, body, timeout=timeout)


def request(method: str, path: str, body: object = None, *, timeout: float | None = 30, current: bool = False) -> Any:
    """One request to a running host. With `current`, only to one of this release."""
    content = b"" if body is None else json.dumps(body).encode()
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        socket_file = home.socket_file()
        if os.lstat(folder := os.path.dirname(socket_file)).st_uid != os.getuid():
            raise HostError(f"{folder} belongs to another user.")
        connection.settimeout(timeout)
        connection.connect(socket_file)
        with open(os.path.join(home.run_dir(), "token")) as file:
            token = file.read()
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            f"Authorization: Bearer {token}\r\nPlugloom-Config: {os.fsencode(home.config_dir()).hex()}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n"
        )
        head += f"Plugloom-Build: {build()}\r\n" if current else ""
        connection.sendall(f"{head}\r\n".encode() + content)
        reply = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    except TimeoutError:
        raise HostError(f"The host gave no answer in {timeout:g} s. `plugloom stop` ends it.") from None
    except OSError as error:
        raise HostDown(f"The host is not running ({error.strerror}).") from None
    finally:
        connection.close()
    headers, _, payload = reply.partition(b"\r\n\r\n")
    if headers[9:12] == b"500":
        from plugloom import paths

        raise HostError(f"The host failed on this request. See {paths.log_file()}.", 500)
    try:
        status, answer = int(headers[9:12]), json.loads(payload or "null")
    except ValueError:
        raise HostDown("The host went away in the middle of a request.") from None
    if status >= 400:
        raise HostError(str(answer.get("detail", answer)), status, answer)
    return answer


def start_host(*, again: bool = False) -> None:
    """Return once a host answers. If two are started at once, the host's lock lets one live.

    `again` is for a host that died: one that was stopped stays so, until the person asks for something.
    """
    import subprocess

    from plugloom import paths

    from . import login

    stopped = paths.run_dir() / "stopped"
    if again and (stopped.exists() or not stopped.parent.is_dir() or host_pid()):
        return
    try:
        paths.private(paths.state_dir())
        paths.private(paths.run_dir())
        if not again:
            stopped.unlink(missing_ok=True)
        log = paths.log_file().open("ab")
    except OSError as error:
        raise HostError(
            f"The host cannot start: {error.filename or paths.state_dir()}: {error.strerror or error}."
        ) from None
    moved = {"PLUGLOOM_HOME": str(paths.state_dir())} if os.environ.get("PLUGLOOM_HOME") else {}
    with log:
        start = log.tell()
        # It forks once more and its first process exits when the host listens, so no caller is left with a child.
        command = [sys.executable, "-P", "-m", "plugloom.server"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        host = subprocess.Popen(
            command, cwd="/", env=login.host_environment() | moved, start_new_session=True, **streams
        )  # type: ignore[call-overload]
    try:
        if host.wait(START_SECONDS) == 0:
            return
    except subprocess.TimeoutExpired:
        host.kill()
        host.wait()
    with paths.log_file().open("rb") as written:
        written.seek(start)
        lines = written.read().decode(errors="replace").strip().splitlines()
    raise HostError(f"The host did not start: {lines[-1] if lines else 'it gave no reason'} (see {paths.log_file()})")


def host_pid() -> int | None:
    """The running host's process id. Its lock tells a live host from a pid file that was left behind."""
    import fcntl

    from plugloom import paths

    try:
        with (paths.run_dir() / "host.pid").open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read())
    except (OSError, ValueError):
        pass
    return None


def stop_host() -> bool:
    """End the host, even a hung one, and keep launchers from starting it again. False if none was running."""
    import signal

    from plugloom import paths

    pid = host_pid()
    if paths.run_dir().is_dir():
        (paths.run_dir() / "stopped").touch()
    if pid is None:
        return False
    for signals in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
        try:
            for number in signals:
                os.kill(pid, number)
        except ProcessLookupError:
            break
        deadline = time.monotonic() + 8
        while host_pid() == pid and time.monotonic() < deadline:
            time.sleep(0.02)
        if host_pid() != pid:
            break
    return True
