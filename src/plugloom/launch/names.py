"""The names of the CLIs that have an adapter, found without importing any."""

import os


def cli_names() -> list[str]:
    found = os.listdir(os.path.join(os.path.dirname(os.path.dirname(__file__)), "adapters"))
    names = [name.removesuffix(".py").rstrip("_") for name in found if name[0].isalpha()]
    return sorted(name for name in names if name != "common")
