"""What the CLIs that take command hooks share."""

from .commands import HOST_AWAY, TIMEOUT, hook_command, hook_table, install_client, status_command
from .dialect import Hook
from .link import HookLink

__all__ = ["HOST_AWAY", "TIMEOUT", "Hook", "HookLink", "hook_command", "hook_table", "install_client", "status_command"]
