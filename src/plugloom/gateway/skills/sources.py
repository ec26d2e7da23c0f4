"""Where skills come from: a folder, a folder of them, or a git repository."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote

from plugloom import paths
from plugloom.model.errors import Refused
from plugloom.model.secrets import mask_secrets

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
    if not is_git_url(source):
        return _skills_in(Path(os.path.abspath(os.path.expanduser(source))), source)
    page = _WEB_PAGE.fullmatch(source)
    url, ref, inner = page.groups() if page else (*source.partition("#")[::2], "")
    root = _clone(url, ref).resolve()
    found = _skills_in(root / unquote(inner), mask_secrets(source))
    return list(dict.fromkeys(folder.resolve() for folder in found if folder.resolve().is_relative_to(root)))


def _skills_in(path: Path, shown: str) -> list[Path]:
    if not path.exists():
        raise Refused(f"{shown} does not exist. Give a folder with a {MAIN}, a folder of them, or a git URL.")
    if path.is_file() and path.name.lower() == MAIN.lower():
        return [path.parent]
    found, seen = [], set()
    for parent, folders, _ in os.walk(path, followlinks=True):
        folder = Path(parent)
        is_new, is_skill = folder.resolve() not in seen, main_file(folder) is not None
        seen.add(folder.resolve())
        found += [folder] * (is_new and is_skill)
        deeper = is_new and not is_skill and len(folder.parts) - len(path.parts) < DEEPEST
        folders[:] = sorted(name for name in set(folders) - SKIPPED if _worth_entering(folder / name)) * deeper
    if not found:
        raise Refused(f"There is no {MAIN} in {shown}, nor in a folder up to {DEEPEST} levels below it.")
    return found


def _worth_entering(folder: Path) -> bool:
    """People link single skills into their folder. Any other link could lead anywhere."""
    return not folder.is_symlink() or main_file(folder) is not None


def _clone(url: str, ref: str) -> Path:
    name = url.rstrip("/").removesuffix(".git").rpartition("/")[2].strip(".") or "skill"
    target = Path(tempfile.mkdtemp(dir=paths.private(clones_dir()), prefix="")) / name
    command = ["git", "clone", "--quiet", "--depth=1", *[f"--branch={ref}"] * bool(ref), "--", url, str(target)]
    try:
        done = subprocess.run(
            command,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=CLONE_SECONDS,
        )
    except FileNotFoundError:
        raise Refused("git is not installed.") from None
    except subprocess.TimeoutExpired:
        raise Refused(
            f"git did not finish cloning in {CLONE_SECONDS} s. Clone it yourself, and add the folder."
        ) from None
    if done.returncode:
        raise Refused(mask_secrets(f"git cannot clone {url}: {' '.join(done.stderr.split())[:300]}"))
    shutil.rmtree(target / ".git")  # its settings hold the URL, and that may hold a token
    return target
