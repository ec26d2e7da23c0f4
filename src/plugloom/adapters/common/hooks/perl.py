"""The system's Perl, and hook_client.pl with one launch's settings."""

import fcntl
import math
import os
import shutil
import socket
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from plugloom.adapters.common.base import Launch
from plugloom.runtime import guard

FLAGS = ("-f", "-t")
"""With these, Perl loads nothing that the system's or the person's settings name, such as PERL5OPT."""
LEAST_PATIENCE = 3
"""Perl's clock has whole seconds, so a host may think the wait a second shorter. A ticket has to come before that."""


@dataclass(frozen=True)
class Perl:
    program: str
    address: bytes
    """The host's socket, as this system's `connect` takes it."""

    def client(self, launch: Launch, notices: Mapping[str, str]) -> str:
        pairs = (f"{event} => {_quoted(answer.encode())}" for event, answer in notices.items())
        settings = {
            "$folder": _quoted(bytes(launch.folder)),
            "$address": _quoted(self.address),
            "$token": _quoted(launch.token.encode()),
            "$patience": max(math.ceil(guard.CLI_PATIENCE), LEAST_PATIENCE),
            "%notices": f"({', '.join(pairs)})",
            "$AF_UNIX": socket.AF_UNIX.value,
            "$SOCK_STREAM": socket.SOCK_STREAM.value,
            "$F_SETFL": fcntl.F_SETFL,
            "$O_NONBLOCK": os.O_NONBLOCK,
        }
        lines = [f"my {name} = {value};" for name, value in settings.items()]
        return "\n".join([*lines, files("plugloom.launch").joinpath("hook_client.pl").read_text()])


@cache
def find(host_socket: Path) -> Perl | None:
    """None if the system has no Perl that runs. One on PATH may be a version manager's slow stand-in."""
    if not (program := shutil.which("perl", path=os.defpath)):
        return None
    command = [program, *FLAGS, "-MSocket", "-e", "print pack_sockaddr_un(shift)", str(host_socket)]
    try:
        return Perl(program, subprocess.run(command, env={}, capture_output=True, check=True, timeout=5).stdout)
    except (OSError, subprocess.SubprocessError):
        return None


def _quoted(text: bytes) -> str:
    return f'pack("H*", "{text.hex()}")'
