"""`plugloom run`: ask the host what to start, start it, and stay for restarts. With no host, the CLI runs anyway."""

from __future__ import annotations

import _socket
import os
import sys
import time

from . import child, client, environment, mark
from .client import HostDown, HostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]
    Routing = Callable[[str, str | None, bool, dict[str, str]], tuple[Json, str, dict[str, str]]]
    """From a provider, a model, whether it may ask the person, and the environment, to the route, the key and the
    environment for that route. Raises HostError."""

PATIENCE = 8 * float(os.environ.get("PLUGLOOM_DEADLINE") or 0.5) + 4
RESUME_SECONDS = 15
"""A restarted CLI that fails within this time is taken not to have resumed."""
OUTLIVES = "outlives-launcher"
"""A file by which a link marks a launch folder that the conversation needs after the CLI has exited."""


class Launcher:
    def __init__(
        self, cli: str, args: list[str], options: dict[str, str], routing: Routing, program: Callable[[], str]
    ) -> None:
        """`program` gives the CLI's executable, for a launch without the host."""
        self._program = program
        self._cli, self._args, self._options, self._routing = cli, args, options, routing
        self._env = environment.original()
        self._key = ""
        self._again: Json | None = None
        """Set from the moment that the CLI is being ended for a restart."""
        self._way_back = ""
        self._cwd = ""
        self._hook_port = _reserve_port()

    def run(self) -> int:
        try:
            route = self._route(self._options.get("provider"), self._options.get("model"), ask=True)
            orders = self._register(route)
        except HostError as error:
            return self._without_host(error)
        for notice in orders.get("notices", ()):
            _say(notice)
        try:
            if not orders.get("id"):
                child.become(self._argv(orders), self._env | orders.get("env", {}))
            return child.exit_like(self._supervise(orders))
        except OSError as error:
            _say(f"{orders['argv'][0]} cannot be started: {error.strerror}")
            return 126

    def _route(self, provider: str | None, model: str | None, *, ask: bool) -> Json | None:
        if not provider:
            return None
        route, self._key, self._env = self._routing(provider, model, ask, environment.original())
        return route

    def _register(self, route: Json | None) -> Json:
        try:
            self._cwd = os.getcwd()
        except OSError:
            raise HostDown("This folder no longer exists.") from None
        request = {
            "cli": self._cli,
            "args": [arg if environment.is_text(arg) else f"\0{i}" for i, arg in enumerate(self._args)],
            "cwd": os.fsencode(self._cwd).decode(errors="replace"),
            "env": self._env_for_host(),
            "launcher": (os.getpid(), os.getpgrp()),
            "hook_port": self._hook_port and self._hook_port.getsockname()[1],
            "terminal": os.isatty(0) and os.isatty(1),
            "name": self._options.get("name"),
            "cards": [card.strip() for card in self._options.get("with", "").split(",") if card.strip()],
            "route": route,
            "model": self._options.get("model"),
        }
        orders: Json = client.control("POST", "/v1/launches", request, timeout=PATIENCE)
        return orders

    def _without_host(self, error: HostError) -> int:
        """Fail open, unless the person asked for something that only the host can give."""
        if error.status == client.NOT_INSTALLED:
            _say(str(error))
            return 127
        if self._options.keys() & {"provider", "model"} or (self._options and 400 <= error.status < 500):
            _say(str(error))
            return 2
        _say(f"{error} {self._cli} runs without plugins.")
        from .finding import Finder

        finder = Finder(self._program(), self._args, self._env, self._cwd, os.getpgrp())
        if not (program := finder.find()):
            _say(f"{self._cli} cannot be started: {finder.obstacle() or 'it is not on PATH.'}")
            return 127
        try:
            child.become([program, *self._args], self._env | finder.variables(program, self._args))
        except OSError as missing:
            _say(f"{self._cli} cannot be started: {missing.strerror}")
        return 127

    def _env_for_host(self) -> dict[str, str]:
        return environment.for_host(environment.original() | self._env)

    def _argv(self, orders: Json) -> list[str]:
        return [self._args[int(arg[1:])] if arg.startswith("\0") else arg for arg in orders["argv"]]

    def _supervise(self, orders: Json) -> int:
        path, folder, children = f"/v1/launches/{orders['id']}", orders["folder"], child.Children()
        restore_terminal = _terminal_state()
        mark.put_on()
        try:
            while True:
                changed = self._env | orders["env"] | dict.fromkeys(orders["key_vars"], self._key)
                listener = self._hook_port if orders["serve_hooks"] else None
                if listener:
                    listener.listen()
                children.start(
                    self._argv(orders), {name: value for name, value in changed.items() if value is not None}
                )
                began = time.monotonic()
                import threading  # only now, as the CLI is already starting

                if listener:
                    self._hook_port = None  # it is served through every restart
                    threading.Thread(target=_serve_hooks, args=(listener, folder), daemon=True).start()
                watcher = threading.Thread(target=self._watch, args=(path, children, children.pid), daemon=True)
                watcher.start()
                code = children.wait()
                if self._again is None:
                    if code > 0 and self._way_back and time.monotonic() - began < RESUME_SECONDS:
                        _say(f"The restart seems to have failed. To get the conversation back, run\n  {self._way_back}")
                    return code
                watcher.join()  # until all of the CLI is gone
                restore_terminal()
                try:
                    orders = _of_any_host(f"{path}/again", self._again)
                except HostError as error:
                    _say(f"The restart failed. {error}\nTo get the conversation back, run\n  {self._way_back}")
                    return 1
                self._again = None
        finally:
            try:
                client.request("POST", f"{path}/exit", timeout=PATIENCE / 4)
            except HostError:
                if not os.path.exists(os.path.join(folder, OUTLIVES)):
                    import shutil

                    shutil.rmtree(folder, ignore_errors=True)

    def _watch(self, path: str, children: child.Children, pid: int) -> None:
        """Keep a request open to the host. Its answer is an order to restart; its end means that the host has gone."""
        __import__("plugloom.paths")  # for starting a host, since an upgrade may remove the files meanwhile

        body, pause = {"cli": (pid, os.getpgrp()), "env": self._env_for_host()}, 0.1
        while children.pid == pid:
            asked = time.monotonic()
            try:
                if order := client.request("POST", f"{path}/watch", body, timeout=None):
                    self._end_for_restart(path, order)
                if self._again is not None:
                    return
                continue
            except HostDown:
                pause = 0.1 if time.monotonic() - asked > 1 else min(pause * 2, 1)
            except HostError as error:
                if error.status == 404:
                    return
                pause = 1
            time.sleep(pause)
            if children.pid == pid:
                try:
                    client.start_host(again=True)
                except HostError:
                    time.sleep(10)

    def _end_for_restart(self, path: str, order: Json) -> None:
        again: Json = {"model": order["model"]}
        try:
            os.chdir(self._cwd)  # it may have been deleted and made again
            again["route"] = self._route(order["provider"], order["model"], ask=False)
            again["env"] = self._env_for_host()
        except HostError as error:
            again["error"] = str(error)
        except OSError as error:
            again["error"] = f"The agent's folder cannot be entered: {self._cwd}: {error.strerror}. It keeps running."
        try:
            self._way_back = client.request("POST", f"{path}/ready", again)
        except HostError:
            return  # the host has told whoever asked
        self._again = again
        try:
            _of_any_host(f"{path}/end", {})
        except HostError:
            self._again = None


def _reserve_port() -> _socket.socket | None:
    """For a CLI that has hooks. For any other it never listens."""
    try:
        port = _socket.socket()
        port.bind(("127.0.0.1", 0))
    except OSError:
        return None
    return port


def _serve_hooks(listener: _socket.socket, folder: str) -> None:
    from . import hook_port  # only now, as a server has much to import

    hook_port.serve(listener.detach(), folder)


def _of_any_host(path: str, body: Json) -> Any:
    """Not `client.control`, which would replace the host of a newer release than this launcher's."""
    try:
        return client.request("POST", path, body)
    except HostDown:
        client.start_host()
        return client.request("POST", path, body)


def _terminal_state() -> Callable[[], None]:
    """A function that puts the terminal back as it is now. A CLI that was ended may have left it raw."""
    if not os.isatty(0):
        return lambda: None
    import termios

    modes = termios.tcgetattr(0)
    return lambda: termios.tcsetattr(0, termios.TCSANOW, modes)


def _say(message: str) -> None:
    shown = "".join(character for character in message if character.isprintable() or character == "\n")
    print(f"plugloom: {shown}", file=sys.stderr, flush=True)
