"""Answers that take long.

A CLI never waits more than a few seconds for one request, as the host may hang. So while plugins are still at work, the
host answers with a ticket, and the CLI asks again with that for as long as it gets one back.
"""

import asyncio
import secrets
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from plugloom.runtime import guard

from .decoder import Exchange


@dataclass(frozen=True)
class Ticket:
    exchange: Exchange
    work: asyncio.Task[Any]
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Tickets:
    def __init__(self) -> None:
        self._open: dict[str, Ticket] = {}

    async def start(self, exchange: Exchange, work: Coroutine[Any, Any, Any], hold: float | None) -> Any:
        """What the work returns within `hold` seconds, or else a `Ticket`."""
        task = asyncio.create_task(work)
        await asyncio.wait([task], timeout=hold)
        if task.done():
            return task.result()
        ticket = Ticket(exchange, task)
        self._open[ticket.id] = ticket
        task.add_done_callback(lambda _: self._forget_soon(ticket))
        return ticket

    async def ask_again(self, id: str, hold: float, until: float) -> Any:
        """As `start`. None if the ticket is an earlier host's, or its answer has been given."""
        if (ticket := self._open.get(id)) is None:
            return None
        ticket.exchange.until = until
        await asyncio.wait([ticket.work], timeout=hold)
        if not ticket.work.done():
            return ticket
        self._open.pop(id, None)
        return ticket.work.result()

    def _forget_soon(self, ticket: Ticket) -> None:
        """The CLI may have stopped asking."""
        asyncio.get_running_loop().call_later(guard.CLI_PATIENCE, self._open.pop, ticket.id, None)
