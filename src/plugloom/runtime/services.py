"""What the runtime needs from the world. The host gives it a database and real time; the harness gives it neither."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from plugloom.model.entry import Entry
from plugloom.model.facts import Facts


@dataclass(slots=True)
class Pending:
    """Text on its way to the model."""

    card: str
    text: str
    reason: str = ""
    subagent: str | None = None
    ms: float = 0
    lasting: bool = False
    """It outlives its arrow."""


class SavedArrow(NamedTuple):
    card: str
    options: Mapping[str, Any]
    since: float
    granted: bool = False
    leaving: bool = False
    state: bytes = b"{}"


class Cancellable(Protocol):
    """A timer, a watch or background work."""

    def cancel(self) -> object:
        """End it early."""


class Watch(Cancellable, Protocol):
    def check(self) -> None:
        """Call back if the file has changed, so that a save just before an event counts for it."""


class Services(Protocol):
    def now(self) -> float: ...
    def call_later(self, seconds: float, callback: Callable[[], object]) -> Cancellable: ...
    def watch(self, path: Path, callback: Callable[[], object]) -> Watch: ...
    def data_dir(self, card: str) -> Path: ...
    def record(self, entry: Entry) -> None: ...
    def save_agent(self, facts: Facts, pending: Sequence[Pending]) -> None: ...
    def save_arrow(self, agent_id: str, arrow: SavedArrow) -> None: ...
    def switch_off(self, agent_id: str, card: str) -> None:
        """Mark an arrow as `leaving`. This works on a full disk too."""

    def drop_arrow(self, agent_id: str, card: str) -> None: ...
    def load_shared(self, card: str) -> bytes: ...
    def save_shared(self, card: str, shared: bytes) -> None: ...
