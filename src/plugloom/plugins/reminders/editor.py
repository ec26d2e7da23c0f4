"""What the canvas's rule editor calls. Each action runs in a thread, on the same code as the files and the CLI."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from plugloom import Refused, action

from . import files, ledger
from .formats import native
from .memory import History
from .problems import RuleError
from .ruleset import RuleSet
from .samples import Sample

Json = dict[str, Any]

_REPLAY_SECONDS = 20


@action
def list_files(folder: str = "") -> list[Json]:
    """The rules files that apply in a folder. The default and the project's are listed even before they exist."""
    kinds = {files.default_file(): "default"}
    if folder:
        kinds |= {files.project_file(Path(folder)): "project"}
        kinds |= {path: "hookify" for path in files.of_project(Path(folder)) if path not in kinds}
    kinds |= dict.fromkeys(files.PACKS.values(), "pack")
    return [{"path": str(path), "kind": kind} for path, kind in kinds.items()]


@action
def read_file(path: str) -> Json:
    """A file's text, and the version to give back when saving it."""
    with _refusing(path):
        text = files.read_if_there(_rules_file(path))
    return {"text": native.EMPTY if text is None else text, "version": files.version(text)}


@action
def save_file(path: str, text: str, version: str) -> Json:
    """Save a text that loads. If the file has changed since `version`, keep it, and return it as `theirs`."""
    if _rules_file(path) in files.PACKS.values():
        raise Refused("A starter pack cannot be changed. Copy its rules into a file of your own.")
    if errors := [error for error in _parse(text, path).errors if error.kind != "Example"]:
        raise Refused(f"Not saved. Line {errors[0].line}: {errors[0].what}")
    try:
        with _refusing(path):
            ledger.expect_from_person(Path(path), text)
            files.save(Path(path), text, version)
    except files.ChangedMeanwhile:
        return {"saved": False, "theirs": read_file(path)}
    return {"saved": True, "version": read_file(path)["version"]}


@action
def validate(text: str, path: str = "") -> Json:
    """Every problem with its place, and the rules that load."""
    loaded = _parse(text, path)
    return {
        "ok": all(error.kind == "Example" for error in loaded.errors),
        "problems": [asdict(problem) | {"error": problem.is_error} for problem in loaded.problems],
        "rules": [{"name": rule.name, "when": rule.when, "blocks": rule.blocks} for rule in loaded.rules],
    }


@action
def try_sample(text: str, sample: Json, path: str = "") -> list[Json]:
    """For each rule that loads, whether it matches the sample, or its first failing condition."""
    with _refusing("The sample"):
        verdicts = Sample.read(sample).verdicts(_parse(text, path), History(), _root_of(path))
    return [
        {
            "name": rule.name,
            "matches": not miss,
            "why_not": miss,
            "blocks": rule.blocks,
            "asks": rule.asks,
            "message": rule.message,
        }
        for rule, miss in verdicts.items()
    ]


@action
def would_fire(text: str, path: str = "", days: float = 7, folder: str = "") -> Json:
    """How often each rule would have fired in past conversations: those in `folder`, or all."""
    if errors := [error for error in _parse(text, path).errors if error.kind != "Example"]:
        raise Refused(f"Line {errors[0].line}: {errors[0].what}")
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, Path(path).name if path.endswith(".md") else "rules.json")
        draft.write_bytes(text.encode(errors="backslashreplace"))
        # In a process of its own: reading a large history would slow the host's agents.
        limits = [f"--days={days}", f"--seconds={_REPLAY_SECONDS}", *([f"--in={folder}"] if folder else [])]
        replay = [sys.executable, "-P", "-m", "plugloom", "replay", str(draft), "--json", *limits]
        done = subprocess.run(replay, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise Refused(done.stderr.strip()[-500:])
    return dict(json.loads(done.stdout))


def _parse(text: str, path: str) -> RuleSet:
    try:
        return files.parse(files.checked_text(text.encode(errors="backslashreplace")), path, run_examples=True)
    except RuleError as error:
        return files.unreadable(path, error)


def _root_of(path: str) -> Path | None:
    return files.project_root(Path(path).parent) if Path(path).is_absolute() else None


def _rules_file(path: str) -> Path:
    if not Path(path).is_absolute() or Path(path).suffix.lower() not in (".json", ".jsonc", ".md"):
        raise Refused(f"{path!r} is not the absolute path of a .json or .md rules file.")
    return Path(path)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise Refused(f"{what}: {error}") from None
