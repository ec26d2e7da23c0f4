"""The marks that a CLI's descendants inherit, by which a command is known to come from inside an agent."""

import os
import sys

VARIABLE = "PLUGLOOM_AGENT"
"""It holds the agent's launch folder."""

LIMIT = 10
"""Linux's RLIMIT_LOCKS, which limits nothing. Unlike a variable or a parent, it survives `env -i setsid`."""
LIMIT_BASE = 1 << 40
"""The mark is this plus the launcher's process id."""


def put_on() -> None:
    """Mark all that this launcher starts."""
    _set_limit(LIMIT_BASE + os.getpid())


def take_off() -> None:
    """For a host, which serves the person whoever started it."""
    _set_limit(None)


def _set_limit(soft: int | None) -> None:
    if sys.platform != "linux":
        return
    import resource

    _, hard = resource.getrlimit(LIMIT)
    if hard == resource.RLIM_INFINITY:
        resource.setrlimit(LIMIT, (soft or hard, hard))
