"""What the person's own permission rules say about a call."""

from typing import Literal, NamedTuple


class Ruling(NamedTuple):
    """`nothing` means that no rule touches the call. `unsure` means that one may, so nothing approves or rewrites."""

    says: Literal["allow", "ask", "deny", "nothing", "unsure"]
    cause: str = ""
    """The rule and where it stands, or what could not be read. It completes "not applied: …" in `plugloom why`."""

    @property
    def objects(self) -> bool:
        """Whether the call must be left to the CLI and the person."""
        return self.says in ("ask", "deny", "unsure")


NO_RULE = Ruling("nothing")
