"""Keep each agent's account of its tests, from its calls and from the files that change."""

from .account import follow

__all__ = ["follow"]
