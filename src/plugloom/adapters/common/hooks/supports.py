"""The limits that several CLIs with command hooks share."""

from plugloom.model.capabilities import Support

PRINTED_BANDS = Support("partly", "Bands are printed when a turn ends, without buttons. The canvas shows them live.")
LATE_TOASTS = Support("live", "A message is shown with the agent's next event.")
FLAG_APPROVES = Support(
    "launch", "It is a launch flag here, so it cannot expire or spare your ask rules.", lasting=True
)


def untested(limit: str = "") -> Support:
    """For a CLI that no test can run."""
    return Support("partly", f"{limit} This CLI is untested: its adapter follows its documentation.".strip())
