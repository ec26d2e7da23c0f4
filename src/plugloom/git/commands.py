"""Run a git command: for plugloom, with none of the repository's own programs, or as the person would."""

import os
from collections.abc import Mapping
from pathlib import Path

from .filters import without_filters
from .process import HARMLESS, TIMEOUT, as_variables, clean_environment, output_of

_ON_OBJECTS_ONLY = ("ls-tree", "cat-file")
"""They read no file of the worktree, so no filter can run."""
_SHOWING_DIFFS = ("diff", "log", "show")


def run(
    folder: Path, *args: str, input: bytes = b"", env: Mapping[str, str] | None = None, timeout: float = TIMEOUT
) -> bytes:
    """What a git command prints. It runs none of the repository's hooks, filters, diff programs or monitors.

    `args` begins with the subcommand. `env` adds variables, such as `GIT_INDEX_FILE`.
    """
    clean = clean_environment() | dict(env or {})
    settings = HARMLESS if args[0] in _ON_OBJECTS_ONLY else HARMLESS | without_filters(folder, clean)
    if args[0] in _SHOWING_DIFFS:
        args = (args[0], "--no-ext-diff", "--no-textconv", *args[1:])
    return output_of(folder, args, clean | as_variables(settings), input, timeout)


def run_as_person(folder: Path, *args: str, env: Mapping[str, str] | None = None, timeout: float = TIMEOUT) -> bytes:
    """For a clone or a checkout that the person asked for, which needs their credentials, hooks and filters."""
    given = dict(os.environ if env is None else env)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"):
        given.pop(name, None)
    return output_of(folder, args, given | {"GIT_TERMINAL_PROMPT": "0"}, timeout=timeout)
