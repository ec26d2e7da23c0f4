"""An encoder turns a decision into one CLI's reply. Its rows are also all that the CLI is said to support."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from plugloom.model.decide import Decision
from plugloom.model.effects import Effect
from plugloom.model.events import Event

from .files import merged
from .records import Json

Pair = tuple[type[Event], type[Effect]]
Row = Callable[[Any, Decision], Json]
"""Gives one effect's share of the reply, from the event and the decision."""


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
