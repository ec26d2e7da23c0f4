"""Find plugins, in installed packages and in the person's folder, and turn each into a card."""

import re
import sys
import types
from dataclasses import dataclass, replace
from difflib import get_close_matches
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import decode_source
from pathlib import Path

from plugloom import api, paths
from plugloom.model.errors import Refused
from plugloom.runtime import guard
from plugloom.runtime.card import Card, check
from plugloom.runtime.plugin import API_VERSION, Plugin

_NAME = re.compile(r"[^\W_][\w-]*")


@dataclass(frozen=True)
class Source:
    """Where a plugin comes from. Two are equal only while it is unchanged."""

    name: str
    version: str
    file: Path | None = None
    entry: EntryPoint | None = None
    clash: bool = False

    @property
    def code(self) -> str:
        """The file, or the package's folder, that holds its code. Found without running any of it."""
        if self.entry is None:
            return str(self.file)
        where: list[str] | None = None
        for part in self.entry.module.split("."):
            if (spec := PathFinder.find_spec(part, where)) is None:
                return self.entry.module
            where = list(spec.submodule_search_locations or ())
        return f"{where[0]}/" if where else str(spec and spec.origin)

    @property
    def files(self) -> Path | None:
        """A pattern for the top files of somebody else's package, which a save or an upgrade changes."""
        package = self.entry.module.partition(".")[0] if self.entry else "plugloom"
        spec = None if package == "plugloom" else PathFinder.find_spec(package)
        if spec is None or spec.origin is None:
            return None
        return Path(spec.origin).with_name("*.py") if spec.submodule_search_locations else Path(spec.origin)

    def forget(self) -> None:
        """Have the next load read its package afresh."""
        if self.entry:
            package = self.entry.module.partition(".")[0]
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]

    def load(self) -> Card:
        card = Card(self.name, source=str(self.file) if self.entry is None else self.entry.value)
        try:
            card.plugin = check(guard.run(self._find_class, seconds=guard.LOAD_DEADLINE))
        except Refused as refusal:
            card.error = f"{self.file.name if self.file else card.source}: {refusal}"
        except BaseException as error:
            card.error, card.traceback = guard.describe(error)
            card.error = _unknown_name(error) or card.error
        return card

    def _find_class(self) -> object:
        if self.entry is not None:
            return self.entry.load()
        assert self.file is not None
        if self.clash:
            raise Refused("An installed plugin has that name. Rename the file.")
        if not _NAME.fullmatch(self.file.stem):
            raise Refused("A card's name takes letters, digits, - and _. Rename the file.")
        module = types.ModuleType(f"plugloom_plugin_{self.name}")
        module.__file__ = str(self.file)
        sys.modules[module.__name__] = module  # dataclasses and pydantic look it up there
        try:
            source = decode_source(self.file.read_bytes())
        except (SyntaxError, UnicodeDecodeError):
            raise Refused("It is not UTF-8 text. Save it as UTF-8.") from None
        exec(compile(source, self.file, "exec"), vars(module))  # not `import`: its cache misses two saves a second
        own = [kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__]
        plugins = [kind for kind in dict.fromkeys(own) if issubclass(kind, Plugin) and not kind.__subclasses__()]
        if len(plugins) != 1:
            raise Refused(f"It must define one subclass of plugloom.Plugin, and defines {len(plugins)}.")
        return plugins[0]


def installed() -> dict[str, Source]:
    entries = sorted(entry_points(group="plugloom.plugins"), key=lambda entry: entry.name)
    return {entry.name: Source(entry.name, entry.dist.version if entry.dist else "", entry=entry) for entry in entries}


def sources(packages: dict[str, Source] | None = None) -> dict[str, Source]:
    """Every plugin by its card's name, with nothing loaded yet."""
    found = {name: _stamped(source) for name, source in (installed() if packages is None else packages).items()}
    for file in sorted(paths.plugins_dir().glob("*.py")):
        if not file.name.startswith((".", "_", "test_", "conftest")) and file.is_file():
            stat, clash = file.stat(), file.stem in found
            name = re.sub(r"[^\w-]", "-", file.stem)
            if clash:
                name += "-file"
            found[name] = Source(name, f"{stat.st_mtime_ns} {stat.st_size}", file, clash=clash)
    return found


def _stamped(source: Source) -> Source:
    files = sorted(pattern.parent.glob(pattern.name)) if (pattern := source.files) else []
    return replace(source, version=source.version + "".join(f" {f.stat().st_mtime_ns}" for f in files if f.is_file()))


def _unknown_name(error: BaseException) -> str | None:
    """A plugin for a newer API fails at its imports, before its `api` can be read."""
    ours = isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "plugloom"
    if not (ours and (name := re.search(r"'([\w.]+)'", str(error)))):
        return None
    near = "".join(f" Did you mean {one}?" for one in get_close_matches(name[1], api.__all__, 1, 0.8))
    return f"Plugin API {API_VERSION} has no {name[1]}.{near} If it was written for a newer API, upgrade plugloom."
