"""The rules that one arrow has now: those of its files, each in its last good version."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from . import files
from .problems import RuleError
from .ruleset import RuleSet

_compiled: WeakValueDictionary[tuple[str, str], RuleSet] = WeakValueDictionary()
_last_good: WeakValueDictionary[Path, RuleSet] = WeakValueDictionary()


@dataclass(frozen=True)
class Source:
    good: RuleSet | None
    bad: RuleSet | None = None
    """The latest save, if it has errors."""

    @property
    def problem(self) -> str:
        errors = latest.errors if (latest := self.bad or self.good) else []
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        outcome = "Keeping the last good rules. " if self.bad and self.good else ""
        return f"{outcome}{errors[0]}{more}" if errors else ""


@dataclass(frozen=True)
class Places:
    """Where an arrow's rules come from: the person's, then the project's, then the files that it names."""

    cwd: Path
    named: Sequence[Path]
    inherit: bool
    hookify: bool

    def watched(self) -> list[Path]:
        """Every place where a save could change the rules."""
        names = [files.PROJECT_FILE, *([".claude/hookify.*.local.md"] if self.hookify else [])]
        project = [folder / name for folder in files.project_folders(self.cwd) for name in names]
        return [*([files.default_file(), *project] if self.inherit else []), *self.named]

    def load(self, copies: Path) -> list[Source]:
        """`copies` holds each file's last good text, so that it outlives the host and serves later agents too."""
        default = filter(files.is_there, [files.default_file()])
        inherited = [*default, *files.of_project(self.cwd, hookify=self.hookify)] if self.inherit else []
        return [_load(path, copies / files.version(str(path))) for path in dict.fromkeys([*inherited, *self.named])]


def compiled(text: str, source: str) -> RuleSet:
    """Agents that use the same rules share them."""
    key = (source, files.version(text))
    rules = _compiled[key] = _compiled.get(key) or files.parse(text, source)
    return rules


def _load(path: Path, copy: Path) -> Source:
    try:
        text = files.read(path)
    except RuleError as error:
        return Source(_recall(path, copy), files.unreadable(str(path), error))
    rules = compiled(text, str(path))
    if not rules.loads:
        return Source(_recall(path, copy), rules)
    _last_good[path] = rules
    with suppress(OSError, RuleError, files.ChangedMeanwhile):  # a full disk costs only the copy
        if (kept := files.read_if_there(copy)) != text:
            files.save(copy, text, files.version(kept))
    return Source(rules)


def _recall(path: Path, copy: Path) -> RuleSet | None:
    try:
        rules = _last_good.get(path) or compiled(files.read(copy), str(path))
    except RuleError:
        return None
    return rules if rules.loads else None
