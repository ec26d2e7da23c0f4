"""Notify: tell the person when something has waited for them."""

from .plugin import Notify

__all__ = ["Notify"]
