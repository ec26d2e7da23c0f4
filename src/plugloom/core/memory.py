"""A plugin's saved data."""

from typing import Any

import orjson

MAX_BYTES = 4 << 20
SMALL = 4096


class Memory:
    """A dict that a plugin changes in place. Comparing its JSON finds changes at any depth."""

    def __init__(self, saved: bytes = b"{}") -> None:
        self.saved = saved
        self.touched = False
        self.unsaved = False
        """The store did not take `saved`."""
        self._data: dict[str, Any] = orjson.loads(saved)

    def touch(self) -> dict[str, Any]:
        self.touched = True
        return self._data

    def is_as_saved(self) -> bool:
        """A quick look, for after each handler. Where in doubt it says no, and `commit` decides."""
        try:
            return len(self.saved) < SMALL and orjson.dumps(self._data) == self.saved and not self.unsaved
        except TypeError:
            return False

    def commit(self) -> bool:
        """Whether `saved` has changed. Raises TypeError, and goes back to `saved`, if the data cannot be kept."""
        self.touched &= len(self.saved) < SMALL  # the plugin may have kept a reference; looking costs a microsecond
        try:
            encoded = orjson.dumps(self._data)
            if len(encoded) > MAX_BYTES:
                raise TypeError(f"it is over {MAX_BYTES >> 20} MB; use data_dir")
        except TypeError as error:
            self._data.clear()
            self._data.update(orjson.loads(self.saved))
            raise TypeError(f"state and shared take JSON data only: {error}") from None
        changed, self.saved, self.unsaved = self.unsaved or encoded != self.saved, encoded, False
        return changed
