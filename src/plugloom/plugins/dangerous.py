"""Dangerous mode. It says yes to everything; core decides which dialogs may be answered at all."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, Field, field_validator

from plugloom import (
    Approve,
    Aside,
    Button,
    Capability,
    Column,
    Elapsed,
    Event,
    PermissionAsked,
    Plugin,
    Row,
    Text,
    ToolCalled,
    View,
    duration,
    seconds_in,
)

_LOOK_AT_CLOCK = 30.0  # timers stand still while a laptop sleeps


def _seconds(span: str) -> float:
    if span.strip().lower() == "always":
        return math.inf
    try:
        return seconds_in(span)
    except ValueError as error:
        raise ValueError(f"{error}, or as always") from None


class Dangerous(Plugin):
    """Answer permission dialogs with yes, for an hour. Deny rules, ask rules and questions stay in force."""

    title = "Dangerous mode"
    needs = (Capability.APPROVE,)
    approves_all = True
    rank = 100

    class Options(BaseModel):
        span: str = Field("1h", alias="for", title="For", description="How long it lasts: 90s, 20m, 1h30m or always.")

        @field_validator("span", mode="before")
        @classmethod
        def _readable(cls, span: object) -> str:
            _seconds(str(span))
            return str(span)

    def connected(self) -> None:
        span = _seconds(self.options.span)
        self._ends = self.since + span
        if span < math.inf:
            if self.state.get("drawn") != [self.since, span]:
                self.state.update(drawn=[self.since, span], left=span)
            self._count_down(self.state["left"])

    def permission_asked(self, event: PermissionAsked) -> Approve | None:
        return Approve("dangerous mode") if self.now() < self._ends else None

    def note(self) -> str:
        if self._ends == math.inf:
            return "Dialogs are answered with yes until you switch it off."
        return f"Dialogs are answered with yes: {duration(self._ends - self.now())} left."

    def explain(self, event: Event) -> Iterable[str]:
        """Its approvals, and those that were refused, are on record with their reasons."""
        if isinstance(event, ToolCalled) and event.verdict == "allow":
            yield Aside("the CLI allows this anyway, so there was no dialog to answer")
        elif isinstance(event, ToolCalled) and event.verdict == "deny":
            yield "the CLI denies this, and a deny stays in force"

    def band(self) -> View:
        return self._row("⚠ dangerous mode")

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        return Column(*(arrow._row(arrow.agent.name) for arrow in arrows)) if arrows else None

    def _row(self, label: str) -> View:
        left = ("until switched off",) if self._ends == math.inf else (Elapsed(self._ends), " left")
        off = Button("Switch off", lambda: self.remove("its button was pressed"), id=f"off-{self.agent.id}")
        return Row(Text(label, color="red", bold=True), " · ", *left, "  ", off)

    def _count_down(self, at_most: float) -> None:
        """`at_most` is what the timers have left, so that a clock that is set back adds nothing."""
        self._ends = min(self._ends, self.now() + at_most)
        if (left := self._ends - self.now()) > 0:
            self.state["left"] = left  # for the next host
            pause = min(left, _LOOK_AT_CLOCK)
            self.after(pause, lambda: self._count_down(left - pause))
        else:
            self.agent.toast("Dangerous mode's time is up.")
            self.remove("its time is up")
