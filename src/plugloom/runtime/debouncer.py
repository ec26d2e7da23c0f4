"""Work that follows a change, and that no agent should wait for."""

from collections.abc import Callable, Iterator

from .agent import Agent
from .services import Services


class Debouncer:
    """Gathers agents for some seconds, then serves one in each turn of the loop, so that requests get in between."""

    def __init__(self, services: Services, seconds: float, work: Callable[[Agent], None]) -> None:
        self._services, self._seconds, self._work = services, seconds, work
        self._due: dict[Agent, None] = {}

    def add(self, agent: Agent) -> None:
        if not self._due:
            self._services.call_later(self._seconds, self._begin)
        self._due[agent] = None

    def _begin(self) -> None:
        agents, self._due = iter(self._due), {}
        self._serve(agents)

    def _serve(self, agents: Iterator[Agent]) -> None:
        if agent := next(agents, None):
            self._services.call_later(0, lambda: self._serve(agents))  # first, so that a fault costs no other agent
            self._work(agent)
