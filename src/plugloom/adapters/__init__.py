"""One module or package a CLI, with its bridge beside it. Each names its adapter `ADAPTER`."""

import logging
import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules

from .common.base import Adapter, PlainProgram
from .common.servers import Finder, of_small_clis

_NOT_CLIS = ("common",)


def find(name: str) -> Adapter:
    """The adapter for a CLI's name or path. Any other program gets one that only launches it."""
    name = os.path.basename(name)
    if name in _modules():
        return _load(name)
    if known := next((adapter for adapter in every() if adapter.program == name), None):
        return known
    other = PlainProgram()
    other.name, other.title, other.model_flags = name, name, ()
    other.no_provider = f"plugloom does not know how to give {name} a model server."
    return other


def title(name: str) -> str:
    if name not in _modules():
        return name
    return _load(name).title


def every() -> Iterator[Adapter]:
    for name in _modules():
        try:
            yield _load(name)
        except Exception:  # one broken adapter must not take the other CLIs with it
            logging.getLogger("plugloom").exception("the adapter for %s did not load", name)


def server_finders() -> list[Finder]:
    """What finds the MCP servers in the CLIs' own settings."""
    modules = [f"{__name__}.{module.name}.servers" for module in iter_modules(__path__) if module.ispkg]
    own = [import_module(name).find for name in modules if find_spec(name) and ".common." not in name]
    return [*own, of_small_clis]


@cache
def _modules() -> dict[str, str]:
    return {module.name.rstrip("_"): module.name for module in iter_modules(__path__) if module.name not in _NOT_CLIS}


def _load(name: str) -> Adapter:
    adapter: Adapter = import_module(f"{__name__}.{_modules()[name]}").ADAPTER
    return adapter
