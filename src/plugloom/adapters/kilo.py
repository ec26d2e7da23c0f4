"""Kilo Code is a fork of OpenCode, and takes the same plugins."""

from .opencode import OpenCode


class Kilo(OpenCode):
    name = "kilo"
    title = "Kilo Code"
    install = "npm install -g @kilocode/cli"
    tested = "7.7.7"
    subcommands = (
        *OpenCode.subcommands,
        *("console", "cloud", "roll-call", "profile", "remote", "daemon", "config", "worktree", "help"),
    )

    def variables(self) -> dict[str, str]:
        return {"KILO_NO_DAEMON": "1"}  # a shared daemon has its own settings, without the bridge


ADAPTER = Kilo()
