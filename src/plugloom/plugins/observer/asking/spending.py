"""Tokens and money, added up."""

from dataclasses import dataclass
from typing import Any

from .routes import Reply


@dataclass
class Spending:
    model: str = ""
    looks: int = 0
    tokens: int = 0
    """Without the cache reads."""
    cache_read: int = 0
    cost: float = 0
    """An estimate in US dollars, of the answers that have a price."""
    unpriced: int = 0
    """Answers whose cost is unknown."""

    def add(self, reply: Reply) -> None:
        self.model = reply.model
        self.cost += reply.cost or 0
        self.unpriced += reply.cost is None
        if reply.usage:
            self.tokens += reply.usage.total - reply.usage.cache_read
            self.cache_read += reply.usage.cache_read

    @property
    def price(self) -> str:
        if self.unpriced:
            return f"over {dollars(self.cost)}" if self.cost else "unknown"
        return dollars(self.cost)


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:.2f}"


def figures(reply: Reply | None) -> dict[str, Any]:
    """A reply's part of a journal entry."""
    if reply is None:
        return {}
    if reply.usage is None:
        return {"model": reply.model}
    usage = reply.usage
    counts = {"input_tokens": usage.input, "output_tokens": usage.output}
    cached = {"cache_read": usage.cache_read, "cache_write": usage.cache_write}
    return {"model": reply.model, **counts, **cached, "estimated_cost": reply.cost}
