"""What an arrow to an MCP server and an arrow to a skill have in common."""

from collections.abc import Collection
from typing import cast

from plugloom.adapters.common.base import AgentLink
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Tell
from plugloom.model.events import Event, ToolFinished
from plugloom.runtime.plugin import Plugin, Waiting, Why

from .cli import Cli
from .protocol import Catalogue, Json, Progress

REDRAW_SECONDS = 0.5


class Offer(Plugin):
    """The agent's endpoint starts it while its arrow is active, lists its catalogue, and brings it requests."""

    needs: Collection[Capability] = (Capability.TOOLS,)
    name: str
    """The card's."""
    waits_for_cli = False
    """It can start only while the CLI has the endpoint open."""

    def __init__(self) -> None:
        self.link = cast(AgentLink, self._context.link)
        self.launched_with: Json = dict(self.link.launch.notes.gateway)
        """What `add_gateway` noted."""
        self.catalogue = Catalogue()
        self.reachable = False
        """The CLI has the endpoint open."""
        self.listed_at_start: Collection[str] = ()
        """The tools that a CLI which never lists again knows by their own names."""
        self._counted = False

    def start(self, cli: Cli) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    async def ready(self) -> None:
        """Return once the catalogue is known, or is not worth waiting for."""

    async def request(self, method: str, params: Json, progress: Progress) -> Json:
        """Answer a request that names things as the catalogue does. Raises `RpcError` or `Refused`."""
        raise NotImplementedError

    def needs_pair(self, tool: str) -> bool:
        """Whether only `call_tool`, about which the CLI always asks, may lead to this tool."""
        return False

    def news(self) -> str:
        """What the model has to be told, once in each context."""
        return ""

    def farewell(self) -> str:
        """What a model that has heard the news is told when the arrow goes."""
        raise NotImplementedError

    def problem(self) -> str | None:
        if Capability.TOOLS in self.needs and not self.reachable:
            return Waiting(f"{self.link.adapter.title} has not opened its MCP server “plugloom” yet, or has closed it.")
        return None

    def answers(self, event: type[Event]) -> bool:
        return self._untold() if event is ToolFinished else bool(self.news())

    def prompted(self, event: Event) -> Tell | None:
        if event.subagent or not self._untold():
            return None
        self.state["told"] = [self.agent.context, self.news()]
        return Tell(self.news(), "what is on offer")

    tool_finished = prompted

    def disconnected(self, why: Why) -> None:
        waiting = self._context.has_text_waiting
        if why == "removed" and not waiting and self.state.pop("told", [None])[0] == self.agent.context:
            self.agent.tell_next(self.farewell(), "withdrawn")

    def count(self, what: str, *, failed: bool) -> None:
        """Add to the card's figures. They are drawn and saved a moment later, and not on every call."""
        counts = self.shared.setdefault("counts", {}).setdefault(what, {"calls": 0, "errors": 0})
        counts["calls"] += 1
        counts["errors"] += failed
        if not self._counted:
            self._counted = True
            self.after(REDRAW_SECONDS, lambda: setattr(self, "_counted", False))

    def _untold(self) -> bool:
        news = self.news()
        return bool(news) and self.state.get("told") != [self.agent.context, news]


def totals(shared: Json) -> dict[str, int]:
    """A card's calls and errors, over all its arrows and all time."""
    return {name: sum(counts[name] for counts in shared.get("counts", {}).values()) for name in ("calls", "errors")}
