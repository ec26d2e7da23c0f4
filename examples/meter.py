from collections.abc import Sequence
from typing import Self

from plugloom import Plugin, Stepped, Table, View


class Meter(Plugin):
    """Compare the agents' token use, and how much of it the cache served."""

    def stepped(self, event: Stepped) -> None:
        if usage := event.usage:
            for name, count in {"in": usage.total - usage.output, "out": usage.output, "hit": usage.cache_read}.items():
                self.state[name] = self.state.get(name, 0) + count

    def note(self) -> str | None:
        return None if self.state else "The CLI has reported no token counts yet."

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        counts = {arrow.agent.name: arrow.state for arrow in arrows if arrow.state.get("in")}
        rows = [[name, f"{n['in']:,}", f"{n['out']:,}", f"{n['hit'] / n['in']:.0%}"] for name, n in counts.items()]
        return Table(["agent", "read", "written", "cached"], rows) if rows else None
