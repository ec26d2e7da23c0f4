"""Rules files on disk: where they are, and reading and writing them."""

import hashlib
import os
from pathlib import Path
from weakref import WeakValueDictionary

from plugloom import config_dir, git, save_file

from .formats import hookify as hookify_format
from .formats import native
from .problems import Problem, RuleError
from .ruleset import RuleSet

LARGEST_FILE = 5_000_000
PROJECT_FILE = ".plugloom/reminders.json"
PACKS = {path.stem: path for path in sorted((Path(__file__).parent / "packs").glob("*.json"))}

_compiled: WeakValueDictionary[tuple[str, str], RuleSet] = WeakValueDictionary()


class ChangedMeanwhile(Exception):
    """The file is no longer the version that an edit began from."""


def is_there(path: Path) -> bool:
    """As `Path.exists`, but a folder that cannot be entered is no error."""
    return os.path.exists(path)


def default_file() -> Path:
    return config_dir() / "reminders.json"


def project_folders(cwd: Path) -> list[Path]:
    """Where a project's rules may lie, nearest first: up to the repository's root, or short of the home folder."""
    folders = [cwd]
    for parent in cwd.parents:
        if git.is_top(folders[-1]) or Path.home() in (parent, cwd):
            break
        folders.append(parent)
    return folders


def project_file(cwd: Path) -> Path:
    """The project's rules file, or else the place for a new one."""
    holders = (folder for folder in project_folders(cwd) if is_there(folder / PROJECT_FILE))
    return next(holders, project_root(cwd)) / PROJECT_FILE


def project_root(cwd: Path) -> Path:
    outermost = project_folders(cwd)[-1]
    return outermost if git.is_top(outermost) else cwd


def of_project(cwd: Path, *, hookify: bool = True) -> list[Path]:
    """The files that hold the rules of the project around `cwd`."""
    own = [path for path in [project_file(cwd)] if is_there(path)]
    return own + [path for folder in project_folders(cwd) if hookify for path in hookify_files(folder / ".claude")]


def hookify_files(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if hookify_format.FILE_NAME.fullmatch(name)]
    except OSError:
        return []


def read(path: Path) -> str:
    """Raises RuleError. Never waits on a pipe or a device that has taken a file's place."""
    try:
        if path.exists() and not path.is_file():
            raise RuleError("Load", "this is not a file", "Name a file of rules.")
        with path.open("rb") as file:
            return checked_text(file.read(LARGEST_FILE + 1))
    except OSError as error:
        raise RuleError("Load", f"cannot read it: {error.strerror}", "Check the path.") from None


def checked_text(data: bytes) -> str:
    if len(data) > LARGEST_FILE:
        raise RuleError("Load", f"a file holds at most {LARGEST_FILE // 1_000_000} MB", "Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RuleError("Load", f"line {line} is not UTF-8 text", "Save the file as UTF-8.") from None


def parse(text: str, source: str, *, run_examples: bool = False) -> RuleSet:
    """The rules in a text of either format."""
    if source.lower().endswith(".md") or text.lstrip().startswith("---"):
        return hookify_format.load(text, source)
    return native.load(text, source, run_examples=run_examples)


def compiled(text: str, source: str) -> RuleSet:
    """As `parse`, but agents that use the same rules share them."""
    key = (source, version(text))
    rules = _compiled[key] = _compiled.get(key) or parse(text, source)
    return rules


def load(path: Path, *, run_examples: bool = False) -> RuleSet:
    try:
        return parse(read(path), str(path), run_examples=run_examples)
    except RuleError as error:
        return unreadable(str(path), error)


def unreadable(source: str, error: RuleError) -> RuleSet:
    return RuleSet(problems=[Problem(error.kind, error.message, error.fix, source)])


def version(text: str | None) -> str:
    """Names a file's content; "" is no file."""
    return "" if text is None else hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_if_there(path: Path) -> str | None:
    return read(path) if is_there(path) else None


def save(path: Path, text: str, base: str) -> None:
    """Replace the file in one step, if it is still the version `base`. A link and the file's mode are kept."""

    def check_unchanged() -> None:
        if version(read_if_there(path)) != base:
            raise ChangedMeanwhile(f"{path} has changed meanwhile, and was not overwritten")

    save_file(path, text, last_check=check_unchanged)
