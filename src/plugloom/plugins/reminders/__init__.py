"""Rules that tell the model something, or stop it, at any moment of a conversation."""

from .plugin import Reminders

__all__ = ["Reminders"]
