"""The environment that a new terminal would have. What the host starts gets that, and nothing of another project's."""

import json
import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from plugloom import git
from plugloom.model.errors import Refused

SECONDS = 10
READING = "PLUGLOOM_READING_ENVIRONMENT"
"""Set while the shell is asked, so that its start-up files can skip what is slow."""

passed_on: dict[str, str] = {}
"""The variables that `plugloom open --env` has named. They may be secrets, so they last only as long as the host."""

_OF_THE_SESSION = (
    *("HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "ZDOTDIR"),
    *("XDG_*_HOME", "XDG_RUNTIME_DIR", "XDG_SESSION_*", "XDG_CURRENT_DESKTOP"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "WSL_*"),
    *("XPC_SERVICE_NAME", "SECURITYSESSIONID", "__CF_USER_TEXT_ENCODING", "LOCALE_ARCHIVE"),
    *("PLUGLOOM_HOME", "PLUGLOOM_DEBUG", "PLUGLOOM_DEADLINE", "PLUGLOOM_SANDBOX"),
)
"""What a terminal has before any shell has run in it."""
_FOR_THE_HOST = (
    *("PYTHON*", "LD_LIBRARY_PATH", "KEYRING_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*"),
    *("OTEL_*", "PLUGLOOM_OTEL_TEXT", "DO_NOT_TRACK"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME"),  # where past conversations are replayed from
)
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
_OF_THE_ASKING = ("_", "SHLVL", "OLDPWD", "COLUMNS", "LINES", READING)
_BEFORE_A_PROMPT = {
    "bash": 'for hook in "${PROMPT_COMMAND[@]}"; do eval "$hook"; done',
    "zsh": "for hook in $precmd_functions; do $hook; done",
    "fish": "emit fish_prompt",
}
"""This is where direnv and mise set a folder's variables."""
_REPORT = "import json, os, pathlib, sys; pathlib.Path(sys.argv[1]).write_text(json.dumps(dict(os.environ)))"


def terminal_environment(folder: Path) -> dict[str, str]:
    """What the person's login shell exports in a folder, and the variables that they have passed on.

    It blocks for as long as their shell takes to start, and raises `Refused` if the shell will not say.
    """
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    # Without -i, a start-up file does not hand over to tmux or to another shell. csh takes -l only by itself.
    for flags in (["-l", "-i"], ["-l"], ["-i"]):
        if exported := _ask(shell, flags, folder):
            return {name: value for name, value in exported.items() if name not in _OF_THE_ASKING} | passed_on
    raise Refused(f"Your login shell, {shell}, ends before it runs a command, so its environment is not known.")


def host_environment() -> dict[str, str]:
    """As much of this process's environment as a host that it starts needs."""
    env = _matching(os.environ, *_OF_THE_SESSION, *_FOR_THE_HOST)
    env["PATH"] = _without_project(os.get_exec_path())
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] = _without_project(env["PYTHONPATH"].split(os.pathsep))
    return env


def _ask(shell: str, flags: list[str], folder: Path) -> dict[str, str]:
    """The answer comes in a file, as start-up files print what they like."""
    env = _matching(os.environ, *_OF_THE_SESSION) | {"PATH": _SYSTEM_PATH, "TERM": "xterm-256color", READING: "1"}
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch, "environment")
        report = shlex.join([sys.executable, "-I", "-S", "-c", _REPORT, str(answer)])
        hooks = _BEFORE_A_PROMPT.get(Path(shell).name, "true")
        _run([shell, *flags, "-c", f"{hooks}; {report}"], folder, env)
        return json.loads(answer.read_text()) if answer.exists() else {}


def _run(argv: list[str], folder: Path, env: dict[str, str]) -> None:
    quiet = subprocess.DEVNULL
    try:
        shell = subprocess.Popen(
            argv, cwd=folder, env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise Refused(f"Your login shell cannot be started: {error.filename}: {error.strerror}.") from None
    try:
        shell.wait(SECONDS)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        raise Refused(
            f"Your login shell, {argv[0]}, took over {SECONDS} s to start. "
            f"Its start-up files can skip what is slow while {READING} is set."
        ) from None


def _matching(env: Mapping[str, str], *patterns: str) -> dict[str, str]:
    return {name: env[name] for name in env if any(fnmatchcase(name.upper(), pattern) for pattern in patterns)}


def _without_project(search: list[str]) -> str:
    """The host serves every project, so it must not run one project's git, or import its modules."""
    project = [os.environ[name] for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    with suppress(OSError):
        project += [str(folder) for folder in (Path.cwd(), *Path.cwd().parents) if _is_checkout(folder)]
    kept = []
    for folder in map(Path, filter(os.path.isabs, search)):
        holds_plugloom = folder == Path(__file__).parents[2]
        if holds_plugloom or not any(map(folder.is_relative_to, project)):
            kept.append(str(folder))
    return os.pathsep.join(kept)


def _is_checkout(folder: Path) -> bool:
    return git.is_top(folder) and not Path.home().is_relative_to(folder)
