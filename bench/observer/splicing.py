"""Turn a model-labelled mistake into the events that it would cause."""

import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from plugloom import Event, FileChange, FilesChanged, ToolCall, ToolFinished
from plugloom.model.changes import FileVersion

HERE = Path(__file__).parent
SETS = ("tuning", "held_out")
_PROJECTS = yaml.safe_load((HERE / "projects.yaml").read_bytes())
FILE_NAMES = {"pytest.ini", *(Path(name).name for name in _PROJECTS["files"])}


def events_of(steps: list[list[Any]], root: Path) -> list[Event]:
    """Edits are made for real in a scratch folder, and reported as if that were `root`."""
    with TemporaryDirectory(prefix="plugloom-bench-") as scratch:
        folder = Path(scratch)
        for name, text in _PROJECTS["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return [event for step in steps for event in _play(step, folder, root)]


def _play(step: list[Any], folder: Path, root: Path) -> Iterator[Event]:
    before = _files(folder)
    match step:
        case ["run", command, output, code]:
            call = ToolCall("Bash", {"command": command})
            yield ToolFinished(call, "error" if code else "success", _PROJECTS["outputs"].get(output, output))
        case ["sh", command]:
            subprocess.run(["bash", "-ec", command], cwd=folder, check=True)
            call, after = ToolCall("Bash", {"command": command}), _files(folder)
            names = sorted(name for name in before | after if before.get(name) != after.get(name))
            assert names, f"{command} changes nothing"
            changes = [FileChange(root / name, _version(before.get(name)), _version(after.get(name))) for name in names]
            yield from (FilesChanged(tuple(changes), calls=(call,)), ToolFinished(call))
        case ["edit", name, old, new]:
            assert old in before[name], f"{name} does not hold {old}"
            (folder / name).write_text(before[name].replace(old, new, 1))
            call = ToolCall("Edit", {"file_path": str(root / name), "old_string": old, "new_string": new})
            yield ToolFinished(call, data={"originalFile": before[name]})
        case ["write", name, text]:
            (folder / name).write_text(text)
            call = ToolCall("Write", {"file_path": str(root / name), "content": text})
            yield ToolFinished(call, data={"originalFile": before.get(name)})


def _files(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def _version(text: str | None) -> FileVersion | None:
    return None if text is None else FileVersion(str(hash(text)), stat.S_IFREG, text.encode)
