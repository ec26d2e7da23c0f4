"""The public plugin API. Names load on first use, so that the launcher does not pay for them."""

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing typing for this would slow every launch
if TYPE_CHECKING:
    from plugloom.api import *  # noqa: F403
else:

    def __getattr__(name):
        from importlib.util import find_spec

        if name.isidentifier() and find_spec(f"{__name__}.{name}") is None:  # or else it is a submodule being imported
            from plugloom import api

            if name in api.__all__ or name == "__all__":
                return getattr(api, name)
        raise AttributeError(f"module 'plugloom' has no attribute {name!r}")
