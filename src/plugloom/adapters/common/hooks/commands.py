"""The shell commands that a CLI is given for its hooks and its status line."""

import math
import py_compile
import shlex
import sys
from collections.abc import Iterable, Mapping
from importlib.resources import files

import orjson

from plugloom.adapters.common.base import Json, Launch
from plugloom.launch.hook_client import SETTINGS
from plugloom.runtime import guard

from . import bash, perl

HOST_AWAY = "plugloom: the host is not answering, so plugins are off. They come back by themselves when it does."
TIMEOUT = math.ceil(guard.MAX_DEADLINE + guard.CLI_PATIENCE * 2) + 10
"""Seconds that a CLI is to allow a hook. The client must give up first, as a CLI may block the tool on a timeout."""


def install_client(launch: Launch, notices: Mapping[str, Json], *, via_launcher: bool = False) -> None:
    """`notices` gives, for each event on which the CLI can show text, the answer that shows `HOST_AWAY`.

    `via_launcher` is quicker. It is for a CLI that does no work while its launcher is suspended.
    """
    answers = {event: orjson.dumps(answer).decode() + "\n" for event, answer in notices.items()}
    settings = {
        "folder": str(launch.folder),
        "socket": str(launch.socket),
        "token": launch.token,
        "patience": guard.CLI_PATIENCE,
        "notices": answers,
    }
    if via_launcher and launch.hook_port:
        launch.notes.serves_hooks = True
        launch.write(SETTINGS, settings)
        bash.install(launch, launch.hook_port)
    if found := perl.find(launch.socket):
        launch.write("hook.pl", found.client(launch, answers))
        return
    client = files("plugloom.launch").joinpath("hook_client.py").read_text()
    source = launch.write("hook.py", f"{client}\n\nmain(**{settings!a})\n")
    py_compile.compile(str(source), f"{source}c", doraise=True, optimize=2)  # compiling is most of what it would cost


def hook_command(launch: Launch, event: str, *, unless: str = "", skip: str = "") -> str:
    """It succeeds even if the client's interpreter or the folder has gone.

    It starts no process with the variable `unless` set, or for a one-line payload that ends in `skip`.
    """
    client = _client_command(launch, event) + " 2>/dev/null"
    if skip:
        passed_on = f"""{{ printf '%s\\n' "$line"; cat; }} | {{ {client}; }}"""
        client = f"{{ IFS= read -r line; case $line in *{shlex.quote(skip)}) ;; *) {passed_on} ;; esac; }}"
    check = f'[ -z "${unless}" ] && ' if unless else ""
    if not skip and (in_bash := bash.command(launch, event)):
        return f"{check}{in_bash}; {check}{client} || true"
    return f"{check}{client} || true"


def _client_command(launch: Launch, event: str) -> str:
    if not (found := perl.find(launch.socket)):
        return shlex.join([sys.executable, "-I", "-S", str(launch.folder / "hook.pyc"), event])
    # `exec` saves a process, but leaves no shell to hide a failure. `do` passes over a script that is missing or dies.
    command = [found.program, *perl.FLAGS, "-e", "do shift", str(launch.folder / "hook.pl"), event]
    return f"[ -x {shlex.quote(found.program)} ] && exec {shlex.join(command)}"


def hook_table(launch: Launch, events: Iterable[str], *, timeout: int = TIMEOUT, **when: str) -> Json:
    """The `hooks` object of Claude Code's settings, which several CLIs have copied."""
    hooks = {event: {"type": "command", "command": hook_command(launch, event, **when)} for event in events}
    return {event: [{"hooks": [hook | {"timeout": timeout}]}] for event, hook in hooks.items()}


def status_command(launch: Launch, theirs: str = "", *, unless: str = "") -> str:
    """A status line that shows the person's own and then the bands. Each is given the CLI's input."""
    ours = hook_command(launch, "status", unless=unless)
    if not theirs:
        return ours
    given = """printf '%s\\n' "$input" |"""
    shown = f"""theirs=$( {given} ( {theirs}\n) ) && [ -n "$theirs" ] && printf '%s\\n' "$theirs\""""
    return f"input=$(cat); {shown}; {given} {{ {ours}; }}"
