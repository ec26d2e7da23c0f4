"""One subagent as the radar sees it at one moment."""

from dataclasses import dataclass
from typing import Literal, get_args

from plugloom import Color, Elapsed, Row, Subagent, Text, duration, one_line

from .labels import label
from .options import RadarOptions

Condition = Literal["waiting", "looping", "stalled", "lost", "failed", "stopped", "running", "done"]
"""The most urgent first."""
_NAME_WIDTH = 28


@dataclass(frozen=True, slots=True)
class Entry:
    sub: Subagent
    options: RadarOptions
    now: float

    @property
    def name(self) -> str:
        return one_line(self.sub.description or self.sub.kind or "subagent", _NAME_WIDTH)

    @property
    def condition(self) -> Condition:
        if self.sub.status != "running":
            return self.sub.status
        if self.now >= self.sub.active + self.options.stalled_after:
            return "stalled"
        return "looping" if self.sub.repeats >= self.options.looping_after else "running"

    @property
    def order(self) -> tuple[int, float]:
        """Trouble first. Among equals, the longest running and the latest ended."""
        urgency = get_args(Condition).index(self.condition)
        if self.sub.ended is None:
            return urgency, self.sub.started
        return urgency, -self.sub.ended

    @property
    def in_band(self) -> bool:
        return self.sub.ended is None or self.now < self.sub.ended + self.options.linger

    @property
    def changes_at(self) -> float:
        """When it will look different without an event, by stalling or by leaving the band."""
        if self.sub.ended is None:
            return self.sub.active + self.options.stalled_after
        return self.sub.ended + self.options.linger

    def row(self) -> Row:
        icon, color = self.mark()
        return Row(Text(f"{icon} {self.name}", color=color), *self.facts())

    def mark(self) -> tuple[str, Color]:
        options = self.options
        if self.condition == "running":
            return options.running_icon, options.running_color
        if self.condition == "done":
            return options.done_icon, options.done_color
        if self.sub.ended is None:
            return options.trouble_icon, options.trouble_color
        return options.failed_icon, options.failed_color

    def facts(self) -> list[Text | Elapsed]:
        """What follows the name. Trouble comes early, because a narrow screen cuts the end."""
        sub = self.sub
        rest = [self._tools()]
        if sub.call:
            rest.append(label(sub.call))
        rest += self._spending()
        return [
            Text(" "),
            Elapsed(sub.started, dim=True) if sub.ended is None else Text(self._took(), dim=True),
            *self._trouble(),
            Text("".join(f" · {fact}" for fact in rest), dim=True),
        ]

    def toast(self) -> str:
        said = f"{self.mark()[0]} {self.name} {self.sub.status} ({self._took()} · {self._tools()})"
        if self.sub.reason and self.condition != "done":
            return f"{said}: {one_line(self.sub.reason, 80)}"
        return said

    def _trouble(self) -> list[Text | Elapsed]:
        sub, (_, color) = self.sub, self.mark()
        match self.condition:
            case "running" | "done":
                return []
            case "stalled":
                return [Text(" · stalled for ", color=color), Elapsed(sub.active, color=color)]
            case "looping":
                said = f"looping ×{sub.repeats}"
            case "waiting":
                said = "waiting for permission"
            case ending:
                said = f"{ending}: {one_line(sub.reason, 120)}" if sub.reason else ending
        return [Text(f" · {said}", color=color)]

    def _took(self) -> str:
        return duration((self.sub.ended or self.now) - self.sub.started)

    def _tools(self) -> str:
        return "1 tool" if self.sub.tools == 1 else f"{self.sub.tools} tools"

    def _spending(self) -> list[str]:
        tokens, cost = self.sub.tokens, self.sub.cost
        said = [f"{_short(tokens)} tokens"] if tokens else []
        if cost:
            said.append(f"≈${cost:.2f}" if cost >= 0.01 else "<$0.01")
        return said


def _short(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1000:.1f}k" if count < 999_950 else f"{count / 1e6:.1f}M"
