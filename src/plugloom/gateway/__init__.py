"""MCP servers and skills as cards, behind one live MCP endpoint for each agent."""

from .gateway import Gateway

__all__ = ["Gateway"]
