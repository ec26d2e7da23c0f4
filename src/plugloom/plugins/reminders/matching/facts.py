"""What a rule can know about one moment, and the fields that it reads."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from plugloom import shell

from ..outcomes import Site
from .matchers import encode

When = Literal["start", "prompt", "before_tool", "after_tool", "file_changed", "turn_end"]
Status = Literal["success", "error", "pending"]
TestState = Literal["due", "untested", "failing", "passing"]
Step = str | int
ANY_VALUE, ANY_ELEMENT = "*", "[*]"

_MAIN_ARGUMENTS = ("command", "file_path", "notebook_path", "path")
_JSON_START = re.compile(r"^[ \t]*(?=\{|\[\s*[\[\]{\"])", re.MULTILINE)
_COMPACT = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)


@dataclass
class Facts:
    """One moment. `text` is the tool's result, the prompt, or the answer that ends a turn."""

    when: When
    tool: str = ""
    args: Mapping[str, Any] = field(default_factory=dict)
    status: Status = "success"
    text: str = ""
    data: Any = None
    history: Mapping[str, int] = field(default_factory=dict)
    """For each watch that has matched, the number of the last moment at which it did."""
    tests: Collection[TestState] = ()
    """What holds of the agent's tests."""
    site: Site | None = None
    """Where the call runs, if the files there may be looked at."""
    root: Path | None = None
    """The top of the project, from which relative paths count."""
    findings: dict[object, str] = field(default_factory=dict)
    """What each condition that looks at files has found, so that it looks only once."""
    _texts: dict[str, list[bytes]] = field(default_factory=dict, init=False, repr=False)

    def texts(self, of: "Field") -> list[bytes]:
        """The field's values as text: none if it is missing, several behind a wildcard."""
        if (texts := self._texts.get(of.name)) is None:
            texts = self._texts[of.name] = [encode(as_text(value)) for value in of.read(self)]
        return texts

    @property
    def line(self) -> str:
        """The shell command."""
        return as_text(self.args.get("command"))

    @cached_property
    def printed_json(self) -> Any:
        """The JSON in the result's text, even behind a line such as "Exit code 1"."""
        start = _JSON_START.search(self.text, 0, 2000)
        try:
            return json.JSONDecoder().raw_decode(self.text, start.end())[0] if start else None
        except (ValueError, RecursionError):
            return None


@dataclass(frozen=True, slots=True)
class Field:
    """A part of the facts. Fields of one name read the same values."""

    name: str
    read: Callable[[Facts], Iterable[Any]] = field(compare=False)
    is_one_value: bool = False
    """Its values are spellings of one thing, so a negated test must hold for all of them."""


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return "" if value is None else _COMPACT.encode(value)
    except (ValueError, RecursionError):
        return ""


def argument(path: tuple[Step, ...]) -> Field:
    name = f"argument {_spell(path)}"
    if len(path) == 1 and isinstance(key := path[0], str) and key not in (ANY_VALUE, ANY_ELEMENT):  # most are
        return Field(name, lambda facts: (facts.args[key],) if key in facts.args else ())
    return Field(name, lambda facts: _resolve([facts.args], path))


def result_field(path: tuple[Step, ...]) -> Field:
    return Field(f"result field {_spell(path)}", lambda facts: _resolve([facts.data, facts.printed_json], path))


def _spell(path: tuple[Step, ...]) -> str:
    return "".join(map(_spell_step, path)).removeprefix(".")


def _spell_step(step: Step) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return step if step == ANY_ELEMENT else f".{step}"


def _resolve(values: list[Any], path: tuple[Step, ...]) -> list[Any]:
    for step in path:
        values = [child for value in values for child in _children(value, step)]
    return values


def _children(value: Any, step: Step) -> Iterable[Any]:
    if isinstance(value, list) and isinstance(step, int):
        return value[step : step + 1]
    if isinstance(value, list) and step == ANY_ELEMENT:
        return value
    if isinstance(value, dict) and step == ANY_VALUE:
        return value.values()
    if isinstance(value, dict) and step in value:
        return (value[step],)
    return ()


def _main_argument(facts: Facts) -> list[Any]:
    for name in _MAIN_ARGUMENTS:
        if name in facts.args:
            return [facts.args[name]]
    return list(facts.args.values()) if len(facts.args) == 1 else [facts.args]


def _edited(facts: Facts, *names: str) -> Iterator[str]:
    edits = [facts.args, *_children(facts.args.get("edits"), ANY_ELEMENT)]
    texts = [as_text(text) for edit in edits for name in names for text in _children(edit, name)]
    if texts and ("file_path" in facts.args or "notebook_path" in facts.args):
        yield "\n".join(texts)


def _commands(facts: Facts) -> list[str]:
    script = shell.parse(facts.line)
    in_doubt = [shell.unquoted(doubt.text) for doubt in script.doubts]
    return [*(" ".join(command.argv) for command in script.commands), *in_doubt]


def _paths(facts: Facts) -> Iterator[str]:
    for path in map(as_text, _children(facts.args, "file_path")):
        yield path
        if facts.root and Path(path).is_relative_to(facts.root):
            yield str(Path(path).relative_to(facts.root))


def _text_at(when: When) -> Callable[[Facts], list[str]]:
    return lambda facts: [facts.text] if facts.when == when else []


TOOL = Field("the tool", lambda facts: [facts.tool])
MAIN_ARGUMENT = Field("the main argument", _main_argument)
COMMANDS = Field("the commands", _commands)
PATH = Field("the file's path", _paths, is_one_value=True)
"""As the call has it, and from the top of the project."""
WRITTEN = Field("the text being written", lambda facts: _edited(facts, "content", "new_string", "new_source"))
REPLACED = Field("the text being replaced", lambda facts: _edited(facts, "old_string"))
STATUS = Field("the status", lambda facts: [facts.status])
RESULT = Field("the result", lambda facts: [facts.text or facts.data])
PROMPT = Field("the prompt", _text_at("prompt"))
ANSWER = Field("the answer", _text_at("turn_end"))
TESTS = Field("the state of the tests", lambda facts: facts.tests or ["unknown"])
EVERYTHING = Field("the transcript", lambda facts: [facts.tool, facts.args, facts.text])
