"""Run the host's event loop and its two sockets."""

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import uvicorn
import uvloop

from plugloom import paths
from plugloom.host import watchdog
from plugloom.host.host import Host
from plugloom.launch import login
from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import clean
from plugloom.providers import keys

from .app import make_app
from .peers import Protocol


def serve(ready: Callable[[], None]) -> int:
    _start_log()
    files, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # macOS gives 256, and each agent holds several sockets
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, min(most, 4096)), most))
    sys.setswitchinterval(0.001)  # by default, a busy thread holds each event up for 5 ms at a time
    try:
        uvloop.run(_serve(ready))
    except (Refused, OSError) as error:
        print(error, file=sys.stderr)  # whoever started the host shows its last line
        return 1
    return 0


def server_for(app: object) -> uvicorn.Server:
    """A server to start and stop by hand: uvicorn's own loop wakes ten times a second, even when idle."""
    config = uvicorn.Config(
        app,  # type: ignore[arg-type]
        http=Protocol,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=3600,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    return server


async def _serve(ready: Callable[[], None]) -> None:
    keys.terminal_environment = lambda: login.terminal_environment(Path.home())
    host = Host()
    tcp = _loopback(host.store.get("port", 0))
    host.url = f"http://127.0.0.1:{tcp.getsockname()[1]}"
    with suppress(Refused):
        host.store.put("port", tcp.getsockname()[1])
    server = server_for(make_app(host))
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, host.stopping.set)
    watchdog.install()
    await host.start()

    socket_file = paths.socket_file()
    paths.private(socket_file.parent)  # the folder is the socket's guard
    socket_file.unlink(missing_ok=True)
    unix = socket.socket(socket.AF_UNIX)
    unix.bind(str(socket_file))
    host.watch(
        socket_file, lambda: None if socket_file.exists() else host.stopping.set()
    )  # nobody could reach us again
    await server.startup([unix, tcp])
    gc.freeze()  # what is loaded stays, and a full collection of it would stall every agent
    ready()

    await host.stopping.wait()
    for listener in server.servers:
        listener.close()
    socket_file.unlink(missing_ok=True)
    await host.close()
    if socket_file.parent != paths.run_dir():
        with suppress(OSError):
            socket_file.parent.rmdir()
    os._exit(0)  # open polls and streams end with the process


def _loopback(last_port: int) -> socket.socket:
    """The last port if it is free, as pages and HTTP hooks know it."""
    try:
        return socket.create_server(("127.0.0.1", last_port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


class _Masking(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask_secrets(clean(super().format(record)))


def _start_log() -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # so that a plugin's `print` shows at once
    handler = RotatingFileHandler(paths.log_file(), maxBytes=5 << 20, backupCount=1, encoding="utf-8")
    handler.setFormatter(_Masking("%(asctime)s %(message)s"))
    logging.raiseExceptions = False
    logging.getLogger().addHandler(handler)
    debug = os.environ.get("PLUGLOOM_DEBUG", "") not in ("", "0")
    logging.getLogger("plugloom").setLevel(logging.DEBUG if debug else logging.INFO)
