"""The one module that runs git. Every function blocks, and may be called from any thread."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from plugloom.model.errors import Refused
from plugloom.saving import Stamp, stamp_of

TIMEOUT = 10.0

_INHERITED = ("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "DEVELOPER_DIR")
"""Enough to find git, and the person's own settings and ignore list."""
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would fetch what it lacks, with a command that it names
}
_SETTINGS = {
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
_ON_OBJECTS_ONLY = ("ls-tree", "cat-file")
"""They read no file of the worktree, so no filter can run."""
_SETTLED = 2.0
"""Seconds after which a file cannot change again under the same stamp, on the coarsest file system."""
_SHOWING_DIFFS = ("diff", "log", "show")


class GitError(Refused):
    """Git failed, took too long, or is not installed. The message is for the person."""

    def __init__(self, message: str, code: int | None = None, output: bytes = b"") -> None:
        super().__init__(message)
        self.code = code
        """The exit code, if git ran to its end."""
        self.output = output


class Checkout(NamedTuple):
    root: Path
    """The top of the worktree."""
    main: Path
    """The main checkout, which is the same for all of a repository's worktrees."""
    branch: str
    """On a detached HEAD, the start of the commit's id."""
    git_dir: Path
    """Where this worktree's HEAD and index are."""
    common_dir: Path
    """Where the objects and branches are."""


def run(
    folder: Path, *args: str, input: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = TIMEOUT
) -> bytes:
    """What a git command prints. It runs none of the repository's hooks, filters, diff programs or monitors.

    `args` begins with the subcommand. `env` adds variables, such as `GIT_INDEX_FILE`.
    """
    clean = _clean_environment() | dict(env or {})
    settings = _SETTINGS if args[0] in _ON_OBJECTS_ONLY else _SETTINGS | _without_filters(folder, clean)
    if args[0] in _SHOWING_DIFFS:
        args = (args[0], "--no-ext-diff", "--no-textconv", *args[1:])
    return _run(folder, args, clean | _as_variables(settings), input, timeout)


def run_as_person(folder: Path, *args: str, env: Mapping[str, str] | None = None, timeout: float = TIMEOUT) -> bytes:
    """For a clone or a checkout that the person asked for, which needs their credentials, hooks and filters."""
    given = dict(os.environ if env is None else env)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"):
        given.pop(name, None)
    return _run(folder, args, given | {"GIT_TERMINAL_PROMPT": "0"}, b"", timeout)


class Objects:
    """Reads a repository's objects, for one thread at a time. Its git stays until `close`, or until we end."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder = folder
        self._env = _clean_environment() | dict(env) | _as_variables(_SETTINGS | {"core.deltaBaseCacheLimit": "8m"})
        self._git: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> bytes | None:
        """None if the repository does not have it, or does not give it in time."""
        if self._git and (content := _object_from(self._git, name)) is not None:
            return content
        self.close()  # it may have died, or still be in a folder that a new clone has replaced
        self._git = _start(self._folder, ("cat-file", "--batch"), self._env, stderr=subprocess.DEVNULL)
        return _object_from(self._git, name)

    def close(self) -> None:
        if self._git:
            with self._git:
                self._git.kill()
        self._git = None


def is_top(folder: Path) -> bool:
    """Whether a worktree begins here, as far as the disk tells. Like git, it passes over a `.git` with no HEAD."""
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")


def checkout_of(folder: Path) -> Checkout | None:
    """The worktree that a folder is in. None if it is in none, or git cannot say."""
    if not any(map(is_top, (folder, *folder.parents))):
        return None  # on a Mac without the developer tools, running git opens a dialog
    try:
        root, git_dir, common_dir, head = _describe(folder)
        branch = _branch(folder, head)
    except (GitError, ValueError):
        return None
    own, common = Path(git_dir), (folder / common_dir).resolve()
    if own == common:
        main = Path(root)
    elif common.name.startswith("."):
        main = common.parent
    else:
        main = common  # a bare repository
    return Checkout(Path(root), main, branch, own, common)


def _describe(folder: Path) -> list[str]:
    """One process answers all but the rare cases, as each launch waits for it."""
    paths = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    try:
        return _ask(folder, "rev-parse", *paths, "--symbolic-full-name", "HEAD").split("\n")
    except GitError as error:
        if error.code is None:
            raise
        return [*_ask(folder, "rev-parse", *paths).split("\n"), _ask(folder, "symbolic-ref", "HEAD")]  # no commit yet


def _branch(folder: Path, head: str) -> str:
    if head == "HEAD":
        return _ask(folder, "rev-parse", "HEAD")[:7]
    return os.fsencode(head).decode(errors="replace").removeprefix("refs/heads/")


def _ask(folder: Path, *args: str) -> str:
    """A question that reads no file of the worktree. It is safe in another user's repository, as in a container."""
    env = _clean_environment() | _as_variables({"safe.directory": "*"})
    return os.fsdecode(_run(folder, args, env, b"", TIMEOUT)).removesuffix("\n")


def _clean_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | _ENVIRONMENT


def _without_filters(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Git has no switch for all filters, so each one that is set up is emptied."""
    return {name: "" for name in _config_of(folder, tuple(env.items())).names() if name.startswith("filter.")}


class _Config:
    """The names of git's settings. Asking takes a process, so the answer is kept until a file of theirs changes."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env
        self._kept: tuple[list[str], dict[Path, Stamp | None]] = ([], {})

    def names(self) -> list[str]:
        names, stamps = self._kept
        if stamps and all(stamp_of(file) == stamp for file, stamp in stamps.items()):
            return names
        asked = time.time()
        listed = _run(self._folder, ("config", "--list", "--name-only", "--show-origin", "-z"), self._env, b"", TIMEOUT)
        fields = os.fsdecode(listed).split("\0")[:-1]
        origins, names = fields[::2], fields[1::2]
        if not any(name.startswith("include") for name in names):  # what is included may not exist yet
            stamps = {file: stamp_of(file) for file in self._files(origins)}
            if all(stamp is None or stamp.changed_ns / 1e9 < asked - _SETTLED for stamp in stamps.values()):
                self._kept = (names, stamps)
        return names

    def _files(self, origins: Sequence[str]) -> list[Path]:
        """All that could set something up, whether they exist or not. Empty if that cannot be told."""
        checkout = is_top(self._folder) and checkout_of(self._folder)
        if not checkout or "HOME" not in self._env:
            return []
        home = Path(self._env["HOME"])
        files = [home / ".gitconfig", Path(self._env.get("XDG_CONFIG_HOME") or home / ".config", "git/config")]
        files += [self._folder / origin.removeprefix("file:") for origin in set(origins)]
        files += [checkout.common_dir / "config", checkout.git_dir / "config.worktree", checkout.git_dir / "commondir"]
        link = self._folder / ".git"
        return [*files, link / "config" if link.is_dir() else link]


@lru_cache(maxsize=100)
def _config_of(folder: Path, env: tuple[tuple[str, str], ...]) -> _Config:
    return _Config(folder, dict(env))


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Unlike `-c`, these can name a filter that has `=` in its name."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _start(folder: Path, args: Sequence[str], env: Mapping[str, str], stderr: int) -> "subprocess.Popen[bytes]":
    command, pipe = ["git", "--no-pager", "-C", str(folder), *args], subprocess.PIPE
    try:
        return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=stderr, start_new_session=True)
    except FileNotFoundError:
        raise GitError("git is not installed.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git cannot be run: {error}.") from None


def _run(folder: Path, args: Sequence[str], env: Mapping[str, str], input: bytes, timeout: float) -> bytes:
    with _start(folder, args, env, stderr=subprocess.PIPE) as process:
        try:
            output, complaint = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            _end(process)
            raise GitError(f"git {args[0]} did not finish in {timeout:g} s.") from None
    if process.returncode:
        reason = complaint.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(f"git {args[0]}: {reason}", process.returncode, output)
    return output


def _object_from(reader: "subprocess.Popen[bytes]", name: str) -> bytes | None:
    assert reader.stdin and reader.stdout
    limit = threading.Timer(TIMEOUT, reader.kill)
    limit.start()
    try:
        os.write(reader.stdin.fileno(), f"{name}\n".encode())
        size = int(reader.stdout.readline().split()[2])
        content = reader.stdout.read(size + 1)  # with git's line break
    except (OSError, IndexError):  # git has ended, or has said "missing" in place of a kind and a size
        return None
    finally:
        limit.cancel()
    return content[:-1] if len(content) > size else None


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End git and all that it started. It is asked first, so that it can remove its lock files."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(1)
