"""A throwaway machine for real CLIs: its own home, project and environment, with nothing of the person's."""

import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from plugloom.launch.login import READING
from plugloom.saving import save_file

from .clis import CLIS, Cli
from .model import ScriptedModel
from .processes import Descendants
from .terminal import Terminal

Argv = Sequence[str | Path]
Env = Mapping[str, str | None]


class Sandbox:
    """Folders and an environment built from nothing. Programs come from `path`, by default the caller's PATH."""

    def __init__(self, model: ScriptedModel, path: Argv | None = None) -> None:
        self.model = model
        # Short, for the sake of socket paths; resolved, because CLIs compare real paths.
        self.root = Path("/tmp").resolve() / f"loom-{secrets.token_hex(4)}"
        self.root.mkdir(0o700)
        self.home, self.project, self.plugloom_home, self.tmp, self.bin = folders = [
            self.root / name for name in ("home", "project", "loom", "tmp", "bin")
        ]
        for folder in folders:
            folder.mkdir()
        search = [self.bin, sysconfig.get_path("scripts"), *(os.get_exec_path() if path is None else path)]
        self.env = {
            "PATH": os.pathsep.join(map(str, search)),
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "TMUX_TMPDIR": str(self.tmp),
            "PLUGLOOM_HOME": str(self.plugloom_home),
            "PLUGLOOM_SANDBOX": str(self.root),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",  # the system's keyring is not under HOME
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "RTK_TELEMETRY_DISABLED": "1",
            "npm_config_offline": "true",
        }
        self.processes = Descendants(f"PLUGLOOM_SANDBOX={self.root}", self.plugloom_home / "run" / "host.pid")
        self._children: list[subprocess.Popen[str]] = []
        self._exported = ""
        self.terminals: list[Terminal] = []
        self.write(self.home / ".gitconfig", "[user]\nname = Sandbox\nemail = sandbox@example.invalid\n")
        self.write(self.home / ".bash_profile", f'if [ -n "${READING}" ]; then . {self.root}/exports; fi\n')
        self.write("README.md", "hello\n")
        self.run(["sh", "-c", "git init -q -b main && git add . && git commit -q -m Start"], check=True)

    def prepare(self, name: str, settings: Mapping[str, Any] | None = None) -> Cli:
        """Set a CLI up as its user would, on the scripted model. `settings` go into its user settings file."""
        cli = CLIS[name]
        if not shutil.which(name, path=self.env["PATH"]):
            raise FileNotFoundError(f"{name} is not installed; in a plugloom checkout, run script/setup --all")
        self.write(self.home / cli.settings_file, cli.dump(_merged(cli.configure(self), settings or {})))
        return cli

    def write(self, path: str | Path, content: object, *, executable: bool = False) -> Path:
        """Write text as it is, and anything else as JSON. A relative path starts in the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding="utf-8")
        if executable:
            file.chmod(0o755)
        return file

    def start(
        self, argv: Argv, *, env: Env | None = None, cwd: str | Path = ".", **popen: Any
    ) -> subprocess.Popen[str]:
        """Start a program in a session of its own, with its output piped. None in `env` unsets a variable."""
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = subprocess.Popen(
            argv,
            cwd=self.project / cwd,
            env=self._environment(env, cwd),
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
            **pipes | popen,
        )
        self._children.append(child)
        return child

    def run(
        self, argv: Argv, *, input: str | None = None, check: bool = False, timeout: float = 120, **start: Any
    ) -> subprocess.CompletedProcess[str]:
        """Run a program to its end. A timeout, and with `check` a failure, raises with the program's output."""
        child = self.start(argv, **start, stdin=subprocess.DEVNULL if input is None else subprocess.PIPE)
        try:
            out, err = child.communicate(input, timeout)
        except subprocess.TimeoutExpired as late:
            child.kill()
            output = b"\n".join([late.stdout or b"", late.stderr or b""]).decode(errors="replace")
            raise TimeoutError(f"{argv} did not end in {timeout} s:\n{output}") from None
        if check and child.returncode:
            raise ChildProcessError(f"{argv} exited with {child.returncode}:\n{out}\n{err}")
        return subprocess.CompletedProcess(argv, child.returncode, out, err)

    def plugloom(self, *args: str | Path, **run: Any) -> str:
        """The output of a plugloom command that must succeed."""
        return self.run(["plugloom", *args], check=True, **run).stdout

    def terminal(
        self, argv: Argv, *, size: tuple[int, int] = (100, 40), env: Env | None = None, cwd: str | Path = "."
    ) -> Terminal:
        """Start a program in a terminal of `size` columns and rows."""
        folder = Path(tempfile.mkdtemp(prefix="tty-", dir=self.root))
        terminal = Terminal(argv, folder=folder, cwd=self.project / cwd, env=self._environment(env, cwd), size=size)
        self.terminals.append(terminal)
        return terminal

    def close(self) -> None:
        """End what was started here, and remove the folders."""
        for terminal in self.terminals:
            terminal.close()
        self.processes.end()
        for child in self._children:
            with child, suppress(OSError):
                child.kill()
        shutil.rmtree(self.root, ignore_errors=True)

    def _environment(self, changes: Env | None, cwd: str | Path) -> dict[str, str]:
        self._save_exports()
        merged = {**self.env, "PWD": str(self.project / cwd), **(changes or {})}
        return {name: value for name, value in merged.items() if value is not None}

    def _save_exports(self) -> None:
        """Have the login shell give `env` to what the host starts, as a person's start-up files would."""
        exports = shlex.join(["export", *(f"{name}={value}" for name, value in self.env.items())])
        if exports != self._exported:
            self._exported = exports
            save_file(self.root / "exports", exports, durable=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _merged(base: Any, extra: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(extra, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in extra.items()}}
    return extra
