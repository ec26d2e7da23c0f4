"""What a plugin can answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import orjson

from .events import Event, PermissionAsked, Prompted, ToolCalled, ToolFinished, TurnEnded


@dataclass(frozen=True, slots=True)
class Tell:
    """Text for the model. If this event cannot carry text, it goes with the next one that can."""

    text: str
    """What the model reads."""
    reason: str = ""
    """Why, for the journal."""
    where: Literal["next", "system_start", "system_end"] = "next"
    """`next` adds to the next request and leaves the cached prompt alone. The other two change the system prompt
    until the context ends or the plugin is disconnected, and fall back to `next` where the CLI cannot."""


@dataclass(frozen=True, slots=True, init=False)
class Rewrite:
    """Change some of a tool's input and keep the rest: `Rewrite(command="ls -l")`. It may be refused."""

    changes: Mapping[str, Any]
    """The fields to set."""
    reason: str
    """Why, for the journal."""

    def __init__(self, changes: Mapping[str, Any] | None = None, /, *, reason: str = "", **fields: Any) -> None:
        object.__setattr__(self, "changes", {**(changes or {}), **fields})
        object.__setattr__(self, "reason", reason)


@dataclass(frozen=True, slots=True)
class Replace:
    """The model reads this in place of a tool's result. The plugin must need or want `Capability.REPLACE`."""

    text: str
    """The whole new result. The status and the exit code stay as they were."""
    reason: str = ""
    """Why, for the journal."""


@dataclass(frozen=True, slots=True)
class Block:
    """Refuse a tool call or a prompt, or the end of a turn. It fails open: with no host, nothing is refused."""

    reason: str
    """What the model, or for a prompt the person, is told."""


@dataclass(frozen=True, slots=True)
class Ask:
    """Put a tool call to the person, even if it is allowed. Where no dialog can be shown, the call is refused."""

    reason: str
    """What the person reads in the dialog, or the model if the call is refused."""


@dataclass(frozen=True, slots=True)
class Approve:
    """Answer a permission dialog with yes. It counts only from a plugin that `needs` `Capability.APPROVE`."""

    reason: str = ""
    """Why, for the journal."""


Effect = Tell | Rewrite | Replace | Block | Ask | Approve
"""Anything that a handler can answer."""
EFFECTS: tuple[type[Effect], ...] = get_args(Effect)

FITTING: dict[type[Event], tuple[type[Effect], ...]] = {
    Prompted: (Tell, Block),
    ToolCalled: (Tell, Rewrite, Block, Ask),
    PermissionAsked: (Tell, Approve, Block),
    ToolFinished: (Tell, Replace),
    TurnEnded: (Tell, Block),
}
"""The effects that answer each event. Any other event takes only `Tell`."""


def effects_of(answer: object, event: Event) -> list[Effect]:
    """A handler's answer as a list. Raises TypeError on anything that is no effect for this event."""
    several = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping)
    fitting = FITTING.get(type(event), (Tell,))
    effects: list[Effect] = []
    for effect in answer if several else [answer]:  # type: ignore[attr-defined]
        if effect is None:
            continue
        if not isinstance(effect, fitting):
            names = ", ".join(kind.__name__ for kind in fitting)
            raise TypeError(f"{event.handler} returned {type(effect).__name__}; it can return {names} or None")
        if not isinstance(effect.reason, str) or not isinstance(getattr(effect, "text", ""), str):
            raise TypeError(f"{event.handler} returned a {type(effect).__name__} that holds something other than text")
        if isinstance(effect, Rewrite):
            orjson.dumps(effect.changes)
        effects.append(effect)
    return effects
