"""Amp. It has no way to take a plugin for one launch, so it is an agent with no plugins."""

from .common.base import PlainProgram


class Amp(PlainProgram):
    name, title, model_flags = "amp", "Amp", ()
    install = "npm install -g @sourcegraph/amp"
    no_provider = "Amp runs only on its vendor's models."
    subcommands = ("login", "logout", "mcp", "permissions", "tools", "skill", "update", "usage")


ADAPTER = Amp()
