"""An encoder turns a decision into one CLI's reply. Its rows are also all that the CLI is said to support."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from plugloom.model.decide import Decision
from plugloom.model.effects import Effect
from plugloom.model.events import Event, ToolFinished

from .files import merged
from .records import Json

Pair = tuple[type[Event], type[Effect]]
Row = Callable[[Any, Decision], Json]
"""Gives one effect's share of the reply, from the event and the decision."""

_EXIT_CODE = re.compile(
    r"\AExit code \d+|^Command exited with code \d+\Z|^<[^<>\n]*exit code -?\d+>\s*\Z", re.MULTILINE
)


def replacement(event: ToolFinished, decision: Decision) -> str:
    """The new result, with the line on which the CLI states the exit code."""
    text = decision.replacement or ""
    stated = event.call.command and _EXIT_CODE.search(event.text)
    if not stated or stated[0].strip() in text:
        return text
    if stated.start() == 0:
        return f"{stated[0]}\n{text}"
    return f"{text}\n{stated[0]}"


@dataclass(frozen=True)
class Encoder:
    rows: Mapping[Pair, Row]

    @cached_property
    def effects(self) -> dict[type[Event], set[type[Effect]]]:
        effects: dict[type[Event], set[type[Effect]]] = {}
        for event, effect in self.rows:
            effects.setdefault(event, set()).add(effect)
        return effects

    def encode(self, event: Event, decision: Decision) -> tuple[Json, set[type[Effect]]]:
        """The reply, and the effects that it carries."""
        carried = decision.effects & self.effects.get(type(event), set())
        return merged(*(self.rows[type(event), effect](event, decision) for effect in carried)), carried

    def with_rows(self, rows: Mapping[Pair, Row]) -> "Encoder":
        return Encoder({**self.rows, **rows})

    def without(self, *pairs: Pair) -> "Encoder":
        return Encoder({pair: row for pair, row in self.rows.items() if pair not in pairs})
