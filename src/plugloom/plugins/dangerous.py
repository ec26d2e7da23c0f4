"""Dangerous mode. It says yes to everything; the gate in core decides which dialogs may be answered at all."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, Field, field_validator

from plugloom import (
    Approve,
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
)

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) *")
_LOOK_AT_CLOCK = 30.0  # timers stand still while a laptop sleeps


def _seconds(span: str) -> float:
    span = span.strip().lower()
    if span == "always":
        return math.inf
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in _SPAN.findall(span))
    if not seconds or _SPAN.sub("", span):
        raise ValueError(f"{span!r} is no length of time. Write it as 90s, 20m, 1h30m or always")
    return seconds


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
            self._mind_the_time(self.state["left"])

    def permission_asked(self, event: PermissionAsked) -> Approve | None:
        return Approve("dangerous mode") if self.now() < self._ends else None

    def note(self) -> str:
        if self._ends == math.inf:
            return "Dialogs are answered with yes until you switch it off."
        return f"Dialogs are answered with yes: {duration(self._ends - self.now())} left."

    def explain(self, event: Event) -> Iterable[str]:
        if not isinstance(event, ToolCalled):
            return
        if event.verdict == "allow":
            yield "the CLI allows this anyway, so there was no dialog to answer"
        elif event.verdict == "deny":
            yield "the CLI denies this, and a deny stays in force"
        elif event.ruled:
            yield "one of your own rules or hooks has a say on this, and it stays in force"
        else:
            yield "it answers a dialog for this with yes, unless the call is a question for you or plan mode is on"

    def band(self) -> View:
        return self._row("⚠ dangerous mode")

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        return Column(*(arrow._row(arrow.agent.name) for arrow in arrows)) if arrows else None

    def _row(self, label: str) -> View:
        left = ("until switched off",) if self._ends == math.inf else (Elapsed(self._ends), " left")
        off = Button("Switch off", lambda: self.remove("its button was pressed"), id=f"off-{self.agent.id}")
        return Row(Text(label, color="red", bold=True), " · ", *left, "  ", off)

    def _mind_the_time(self, at_most: float) -> None:
        """`at_most` is what the timers have left, so that a clock that is set back adds nothing."""
        self._ends = min(self._ends, self.now() + at_most)
        if (left := self._ends - self.now()) > 0:
            self.state["left"] = left  # for the next host
            pause = min(left, _LOOK_AT_CLOCK)
            self.after(pause, lambda: self._mind_the_time(left - pause))
        else:
            self.agent.toast("Dangerous mode's time is up.")
            self.remove("its time is up")
