"""What the adapters of CLIs with command hooks have in common."""

from collections.abc import Sequence
from pathlib import Path

from plugloom.adapters.common.base import Adapter, Launch
from plugloom.model.capabilities import Support

PRINTED_BANDS = Support("partly", "Bands are printed when a turn ends, without buttons. The canvas shows them live.")
LATE_TOASTS = Support("live", "A message is shown with the agent's next event.")
FLAG_APPROVES = Support(
    "launch", "It is a launch flag here, so it cannot expire or spare your ask rules.", lasting=True
)


class HookAdapter(Adapter):
    first_time: Sequence[str] = ("",)
    """The flags that a restart drops: the first prompt and the like. "" stands for positional arguments."""
    no_session: Sequence[str] = ("--version", "-v", "-V", "--help", "-h")
    """The flags with which it starts no conversation."""

    def is_session(self, args: Sequence[str]) -> bool:
        first = self.grammar.values(args, "")[:1]
        return not (set(first) & {*self.subcommands} or self.grammar.has(args, *self.no_session))

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        if not session:
            return self.grammar.without(args, *self.first_time)
        return [f"{self.resumes[0]}={session}", *self.grammar.without(args, *self.first_time, *self.resumes)]


def home_of(launch: Launch, variable: str, usual: str) -> Path:
    """A CLI's own folder: the one that `variable` names, or else the usual one under HOME."""
    home, given = Path(launch.env.get("HOME") or Path.home()), launch.env.get(variable, "")
    if given == "~" or given.startswith("~/"):
        return home / given[2:]
    return launch.cwd / given if given else home / usual


def untested(limit: str = "") -> Support:
    """For a CLI that no test can run."""
    return Support("partly", f"{limit} This CLI is untested: its adapter follows its documentation.".strip())
