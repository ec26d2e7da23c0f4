from datetime import date
from typing import Any

import typer
from pydantic import BaseModel, Field

from plugloom import Plugin, Prompted, TurnEnded, action, clean, control, duration


class Worklog(Plugin):
    """Add up how long agents work for each client, day by day."""

    cli = typer.Typer()

    class Options(BaseModel):
        client: str = Field("", description="Whom the time is booked to. The default is the project's name.")

    def prompted(self, event: Prompted) -> None:
        if not self.state.get("began") or self.agent.step == 0:
            self.state["began"] = self.now()

    def turn_ended(self, event: TurnEnded) -> None:
        if began := self.state.pop("began", None):
            row = f"{date.fromtimestamp(began)}  {self.options.client or self.agent.project.name}"
            self.shared[row] = self.shared.get(row, 0) + self.now() - began

    @classmethod
    @action
    def totals(cls, shared: dict[str, Any]) -> dict[str, Any]:
        return shared


@Worklog.cli.command()
def show() -> None:
    """Print the time for each day and client."""
    totals = control("POST", "/v1/cards/worklog/actions/totals")
    print("\n".join(f"{clean(row)}  {duration(totals[row])}" for row in sorted(totals)) or "Nothing is booked yet.")
