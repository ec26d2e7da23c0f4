from collections.abc import Sequence
from typing import Self

from plugloom import Plugin, Stepped, Table, TokensUsed, View


class Meter(Plugin):
    """Compare the agents' token use, and how much of it the cache served."""

    def tokens_used(self, event: TokensUsed) -> None:
        usage = event.usage
        for name, count in {"in": usage.total - usage.output, "out": usage.output, "hit": usage.cache_read}.items():
            self.state[name] = self.state.get(name, 0) + count

    def stepped(self, event: Stepped) -> None:
        self.state["steps"] = self.state.get("steps", 0) + 1

    def note(self) -> str | None:
        return (
            f"{self.state.get('steps', 0)} steps."
            if "in" in self.state
            else "The CLI has reported no token counts yet."
        )

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        counts = {arrow.agent.name: arrow.state for arrow in arrows if arrow.state.get("in")}
        rows = [[name, f"{n['in']:,}", f"{n['out']:,}", f"{n['hit'] / n['in']:.0%}"] for name, n in counts.items()]
        return Table(["agent", "read", "written", "cached"], rows) if rows else None
