"""What the pipeline needs of whoever follows the files on disk."""

from plugloom.model.decide import Decision
from plugloom.model.events import Event

from .agent import Agent


class Files:
    """As it stands, it follows none."""

    def rewire(self, agent: Agent) -> None:
        """The agent's arrows, or its worktree, may have changed."""

    async def before(self, agent: Agent, event: Event, *, waiting: bool) -> None:
        """Take the snapshot that an event needs, and report the changes that come before it."""

    def after(self, agent: Agent, event: Event, decision: Decision) -> None:
        """The CLI has been told what to do about an event."""
