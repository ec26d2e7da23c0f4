"""Refusals that a person can act on."""


class Refused(Exception):
    """A request that cannot be met. The message names the cause, and reaches the person as it is."""


class NotFound(Refused):
    """No agent, card or arrow has that name."""
