"""A plugin's saved data."""

from typing import Any

import orjson

MAX_BYTES = 4 << 20
SMALL = 4096


class Memory:
    """A dict that a plugin changes in place. Comparing its JSON finds changes at any depth."""

    def __init__(self, saved: bytes = b"{}") -> None:
        self.saved = self._stored = saved
        self.lent = False
        """The plugin has had the dict, and may have kept a reference to it."""
        self._touched = False
        self._data: dict[str, Any] = orjson.loads(saved)

    def touch(self) -> dict[str, Any]:
        self._touched = self.lent = True
        return self._data

    def is_worth_comparing(self) -> bool:
        """After each handler, megabytes that the plugin has not asked for would hold every agent up."""
        return self._touched or len(self.saved) < SMALL

    def commit(self) -> bool:
        """Whether `saved` is to be stored. Raises TypeError, and goes back to `saved`, if the data cannot be kept."""
        try:
            encoded = orjson.dumps(self._data)
            if len(encoded) > MAX_BYTES:
                raise TypeError(f"it is over {MAX_BYTES >> 20} MB; use data_dir")
        except TypeError as error:
            self._data.clear()
            self._data.update(orjson.loads(self.saved))
            raise TypeError(f"state and shared take JSON data only: {error}") from None
        changed, self._touched = encoded != self._stored, False
        self.saved = self._stored = encoded
        return changed

    def not_stored(self) -> None:
        """The store did not take `saved`, so the next `commit` offers it again."""
        self._stored, self._touched = b"", True
