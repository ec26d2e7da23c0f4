"""What core needs from the world. The host gives it a database and real time; the test harness gives it neither."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from .agent import Agent
    from .arrow import Arrow


class Entry(NamedTuple):
    """A line of the journal."""

    time: float
    agent_id: str
    agent: str
    card: str
    """Empty for an event."""
    kind: str
    reason: str = ""
    ms: float | None = None
    """How long the plugin took."""
    tokens: int | None = None
    """An estimate of what the text adds to the prompt."""
    data: Mapping[str, Any] | None = None


class Cancellable(Protocol):
    """A timer, a watch or background work."""

    def cancel(self) -> object:
        """End it early."""


class Watch(Cancellable, Protocol):
    def look(self, now: float) -> bool:
        """Call back if the file has changed, so that a save just before an event counts for it.

        False if the last look was so shortly before `now`, by `perf_counter`, that none was taken.
        """


class Services(Protocol):
    def now(self) -> float: ...
    def call_later(self, seconds: float, callback: Callable[[], object]) -> Cancellable: ...
    def watch(self, path: Path, callback: Callable[[], object]) -> Watch: ...
    def data_dir(self, card: str) -> Path: ...
    def record(self, entry: Entry) -> None: ...
    def save_agent(self, agent: "Agent") -> None: ...
    def save_arrow(self, arrow: "Arrow") -> None: ...
    def drop_arrow(self, arrow: "Arrow") -> None: ...
    def load_shared(self, card: str) -> bytes: ...
    def save_shared(self, card: str, shared: bytes) -> None: ...
