"""All that one plugin instance can reach. `Plugin` and its `agent` offer it to authors under plain names."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from plugloom.model.capabilities import Capability, Support
from plugloom.model.facts import Facts
from plugloom.model.policy import Policy

from .link import Link
from .memory import Memory
from .runner import Runner
from .services import Services


class Context(Protocol):
    card: str
    facts: Facts
    since: float
    state: Memory
    shared: Memory
    services: Services
    runner: Runner

    @property
    def link(self) -> Link: ...
    @property
    def agents(self) -> Sequence[Facts]: ...
    @property
    def policy(self) -> Policy: ...
    @property
    def unattended(self) -> bool: ...
    @property
    def has_text_waiting(self) -> bool: ...

    def support(self, capability: Capability) -> Support: ...
    def record(
        self,
        kind: str,
        reason: str = "",
        ms: float | None = None,
        tokens: int | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> None: ...
    def toast(self, text: str) -> None: ...
    def warn(self, text: str) -> None: ...
    def tell_next(self, text: str, reason: str) -> None: ...
    def remove(self, reason: str) -> None: ...
    def ran(self) -> None: ...
