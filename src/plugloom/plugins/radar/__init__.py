"""Radar: a live row for each subagent."""

from .plugin import Radar

__all__ = ["Radar"]
