"""Where skills come from: a folder, a folder of them, or a git repository."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import unquote

from plugloom import git, paths
from plugloom.launch.login import terminal_environment
from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import one_line

from .skill import MAIN, SKIPPED, main_file

DEEPEST = 5
CLONE_SECONDS = 120

_GIT_URL = re.compile(r"(https?|ssh|git|file)://.+|[\w.-]+@[\w.-]+:.+")
_WEB_PAGE = re.compile(r"(?P<repository>https?://.+?)(?:/-)?/(?:tree|blob)/(?P<ref>[^/]+)/?(?P<folder>.*)")


def is_git_url(source: str) -> bool:
    return bool(_GIT_URL.fullmatch(source))


def clones_dir() -> Path:
    return paths.state_dir() / "skill-clones"


def find(source: str) -> list[Path]:
    """The folders of the skills at `source`. A repository is cloned into a new folder under `clones_dir`."""
    if not source:
        raise Refused(f"Give a folder with a {MAIN}, a folder of them, or a git URL.", field="source")
    if not is_git_url(source):
        path = Path(os.path.normpath(os.path.expanduser(source)))
        if not path.is_absolute():
            raise Refused(f"Give the whole path of {source}, from / or ~, or a git URL.", field="source")
        return _skills_in(path, source)
    if page := _WEB_PAGE.fullmatch(source):
        url, ref, inner = page.groups()
    else:
        url, _, ref = source.partition("#")
        inner = ""
    root = _clone(url, ref).resolve()
    found = _skills_in(root / unquote(inner), mask_secrets(source))
    return list(dict.fromkeys(folder.resolve() for folder in found if _stays_in(root, folder)))


def within_clone(folder: Path) -> Path:
    """Where a cloned skill is in its repository, which stays the same from one clone to the next."""
    return Path(*folder.parts[len(clones_dir().resolve().parts) + 2 :])


def _stays_in(clone: Path, folder: Path) -> bool:
    """A stranger's links must not lead to the person's files."""
    return all(Path(os.path.realpath(path)).is_relative_to(clone) for path in (folder, main_file(folder) or folder))


def _skills_in(path: Path, shown: str) -> list[Path]:
    if not path.exists():
        raise Refused(f"{shown} does not exist.", field="source")
    if path.is_file() and path.name.lower() == MAIN.lower():
        return [path.parent]
    found, seen = [], set()
    for parent, folders, _ in os.walk(path, followlinks=True):
        folder = Path(parent)
        is_new = folder.resolve() not in seen
        seen.add(folder.resolve())
        if is_new and main_file(folder):
            found.append(folder)
        if is_new and len(folder.parts) - len(path.parts) < DEEPEST:
            folders[:] = sorted(name for name in set(folders) - SKIPPED if _worth_entering(folder / name))
        else:
            folders.clear()
    if not found:
        message = f"There is no {MAIN} in {shown}, nor in a folder up to {DEEPEST} levels below it."
        raise Refused(message, field="source")
    return found


def _worth_entering(folder: Path) -> bool:
    """People link single skills into their folder. Any other link could lead anywhere."""
    return not folder.is_symlink() or main_file(folder) is not None


def _clone(url: str, ref: str) -> Path:
    name = url.rstrip("/").removesuffix(".git").rpartition("/")[2].strip(".") or "skill"
    target = Path(tempfile.mkdtemp(dir=paths.private(clones_dir()), prefix="")) / name
    options = ["--quiet", "--depth=1", f"--branch={ref}"] if ref else ["--quiet", "--depth=1"]
    env = terminal_environment(Path.home())
    try:
        git.run_as_person(target.parent, "clone", *options, "--", url, str(target), env=env, timeout=CLONE_SECONDS)
    except git.GitError as error:
        reason = one_line(mask_secrets(str(error)).removeprefix("git clone: "), 300)
        raise Refused(f"git cannot clone {mask_secrets(url)}: {reason}", field="source") from None
    shutil.rmtree(target / ".git")  # its settings hold the URL, and that may hold a token
    return target
