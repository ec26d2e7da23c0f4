"""Refusals that a person can act on."""


class Refused(Exception):
    """A request that cannot be met. The message names the cause, and reaches the person as it is."""

    def __init__(self, message: str = "", *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        """The field of the request that is at fault, for a form to mark."""


class NotFound(Refused):
    """No agent, card or arrow has that name."""
