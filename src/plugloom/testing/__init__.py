"""Test a plugin with no CLI (`Harness`), or with a real one on a scripted model (`.model`, `.sandbox`)."""

from .fakes import FakeCli
from .files import load
from .harness import Harness

__all__ = ["FakeCli", "Harness", "load"]
