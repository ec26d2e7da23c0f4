"""What an arrow can point at, and the checks that a plugin class must pass to become one."""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from typing import Any, Literal

from pydantic import BaseModel

from plugloom.model.capabilities import Capability
from plugloom.model.errors import Refused
from plugloom.model.events import EVENTS, Event

from .guard import MAX_DEADLINE
from .memory import Memory
from .plugin import API_VERSION, Plugin
from .runner import CardLimits

if sys.version_info >= (3, 14):  # where an annotation may name what is imported only for type checkers
    from annotationlib import Format

    signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)
else:
    signature = inspect.signature

_ARGUMENTS = {event.handler: 1 for event in EVENTS} | {
    "connected": 0,
    "problem": 0,
    "note": 0,
    "band": 0,
    "pane": 0,
    "offers": 0,
    "inbox_changed": 0,
    "disconnected": 1,
    "answers": 1,
    "explain": 1,
}


class NoOptions(BaseModel):
    pass


@dataclass(eq=False)
class Card:
    """A plugin, an MCP server or a skill. Each is a `Plugin` class underneath."""

    name: str
    plugin: type[Plugin] | None = None
    """None if it has never loaded."""
    kind: Literal["plugin", "mcp", "skill"] = "plugin"
    source: str = ""
    """The file or package that it comes from."""
    error: str = ""
    """Why its latest version did not load. `plugin` is then the last good one."""
    traceback: str = ""
    shared: Memory = field(default_factory=Memory)
    limits: CardLimits = field(default_factory=CardLimits)

    @property
    def title(self) -> str:
        return (self.plugin and self.plugin.title) or self.name

    @property
    def summary(self) -> str:
        return ((self.plugin and self.plugin.__doc__) or "").strip().partition("\n")[0]

    @property
    def options(self) -> type[BaseModel]:
        return self.plugin.Options if self.plugin and self.plugin.Options is not BaseModel else NoOptions

    @property
    def approves(self) -> bool:
        return self.plugin is not None and Capability.APPROVE in (*self.plugin.needs, *self.plugin.wants)

    @property
    def commands(self) -> Mapping[str, str]:
        """The method for each `/name`."""
        return {name: method for method, name in _marked(self.plugin, "plugloom_command").items()}

    @property
    def actions(self) -> Collection[str]:
        return _marked(self.plugin, "plugloom_action").keys()

    @property
    def queries(self) -> Collection[str]:
        """The actions that only read."""
        return _marked(self.plugin, "plugloom_query").keys()


def _find_marked(plugin: type[Plugin] | None, mark: str) -> dict[str, Any]:
    members = inspect.getmembers(plugin, inspect.isroutine) if plugin else []
    return {name: getattr(method, mark) for name, method in members if hasattr(method, mark)}


_marked: Callable[..., dict[str, Any]] = lru_cache(maxsize=256)(_find_marked)


def can_answer(plugin: type[Plugin], event: type[Event]) -> bool:
    """False if the class has no handler for the event, or one that is annotated `-> None`."""
    handler = getattr(plugin, event.handler, None)
    return handler is not None and signature(handler).return_annotation not in (None, "None")


def check(plugin: object) -> type[Plugin]:
    """Refuse now what would otherwise fail in silence later."""
    if not (isinstance(plugin, type) and issubclass(plugin, Plugin)):
        raise Refused(f"{getattr(plugin, '__name__', plugin)} is no subclass of plugloom.Plugin.")
    if plugin.api > API_VERSION:
        raise Refused(f"{plugin.__name__} needs plugin API {plugin.api}, and this is {API_VERSION}. Upgrade plugloom.")
    deadline = plugin.deadline
    if deadline is not None and not (isinstance(deadline, int | float) and 0 < deadline <= MAX_DEADLINE):
        raise Refused(f"{plugin.__name__}.deadline must be a number of seconds, above 0 and up to {MAX_DEADLINE}.")
    for name in ("programs", "result_words"):
        if isinstance(getattr(plugin, name), str):  # it would be taken letter by letter
            raise Refused(f"{plugin.__name__}.{name} must be a collection of words, such as ('git',).")
    if not (isinstance(plugin.Options, type) and issubclass(plugin.Options, BaseModel)):
        raise Refused(f"{plugin.__name__}.Options must be a pydantic model.")
    if plugin.Options is not BaseModel:
        plugin.Options.model_json_schema()  # pydantic finds a name that is not defined only now
    if "events" in getattr(plugin.Options, "__pydantic_fields__", ()):
        raise Refused(f"{plugin.__name__}.Options cannot have `events`: every arrow has that option already.")
    if unknown := [str(need) for need in (*plugin.needs, *plugin.wants) if need not in list(Capability)]:
        raise Refused(f"{plugin.__name__} asks for {unknown[0]!r}. The capabilities are {', '.join(Capability)}.")
    methods = {
        name: method
        for name, method in inspect.getmembers(plugin, inspect.isfunction)
        if method is not getattr(Plugin, name, None) and not name.startswith("_")
    }
    for name, method in methods.items():
        place = f"{plugin.__name__}.{name} (line {method.__code__.co_firstlineno})"
        if name in _ARGUMENTS:
            try:
                signature(method).bind(*[None] * (1 + _ARGUMENTS[name]))
            except TypeError:
                wanted = "self and one argument" if _ARGUMENTS[name] else "self"
                raise Refused(f"{place} must take {wanted}.") from None
        elif not hasattr(method, "plugloom_command") and (meant := _meant(name, method)) and meant not in methods:
            raise Refused(f"{place} is no event. Did you mean {meant}? A helper's name can start with _.")
    return plugin


def _meant(name: str, method: Any) -> str | None:
    if near := get_close_matches(name.lower().removeprefix("on_"), _ARGUMENTS, 1, 0.8):
        return near[0]
    kinds = [one.annotation for one in signature(method).parameters.values() if one.annotation is not one.empty]
    taken = [getattr(kind, "__name__", kind) for kind in kinds]
    return next((event.handler for event in EVENTS if taken == [event.__name__]), None)
