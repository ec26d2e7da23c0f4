"""Test a plugin with no CLI (`Harness`), or with a real one on a scripted model (`.model`, `.sandbox`)."""

from .harness import Harness

__all__ = ["Harness"]
