"""Start git in an environment of our own, and end it if it takes too long."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plugloom.model.errors import Refused

TIMEOUT = 10.0

_INHERITED = ("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "DEVELOPER_DIR")
"""Enough to find git, and the person's own settings and ignore list."""
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would fetch what it lacks, with a command that it names
}
HARMLESS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "diff.autoRefreshIndex": "false",
    "diff.ignoreSubmodules": "dirty",  # a submodule has filters of its own
    "submodule.recurse": "false",
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "maintenance.auto": "false",
    "gc.auto": "0",
}
"""With these settings, git runs no hook or monitor of the repository's, and does no housekeeping."""


class GitError(Refused):
    """Git failed, took too long, or is not installed. The message is for the person."""

    def __init__(self, message: str, code: int | None = None, output: bytes = b"") -> None:
        super().__init__(message)
        self.code = code
        """The exit code, if git ran to its end."""
        self.output = output


def clean_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | _ENVIRONMENT


def as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Unlike `-c`, these can name a filter that has `=` in its name."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def start(folder: Path, args: Sequence[str], env: Mapping[str, str], stderr: int) -> "subprocess.Popen[bytes]":
    command, pipe = ["git", "--no-pager", "-C", str(folder), *args], subprocess.PIPE
    try:
        return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)
    except FileNotFoundError:
        raise GitError("git is not installed.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git cannot be run: {error}.") from None


def output_of(
    folder: Path, args: Sequence[str], env: Mapping[str, str], input: bytes = b"", timeout: float = TIMEOUT
) -> bytes:
    with start(folder, args, env, stderr=subprocess.PIPE) as process:
        try:
            output, complaint = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            _end(process)
            raise GitError(f"git {args[0]} did not finish in {timeout:g} s.") from None
    if process.returncode:
        reason = complaint.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(f"git {args[0]}: {reason}", process.returncode, output)
    return output


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End git and all that it started. It is asked first, so that it can remove its lock files."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(1)
