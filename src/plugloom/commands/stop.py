"""`plugloom stop`."""

from plugloom.host.callers import require_person
from plugloom.launch.client import stop_host

from .output import say


def stop() -> None:
    """Stop the host. Agents run on without plugins, which come back with the next plugloom command."""
    require_person("stop the host")
    say("The host has stopped." if stop_host() else "The host was not running.")
