"""The observer: a quiet side agent that says only what would cost the person to miss."""

from .plugin import Observer

__all__ = ["Observer"]
