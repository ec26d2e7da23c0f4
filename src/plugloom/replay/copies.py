"""A forked conversation starts with a copy of its parent's records. What it copied must not count twice."""

from plugloom.model.events import Event

_BITS = 26


class Copies:
    """Knows the events of earlier transcripts by a Bloom filter, whose 8 MB do not grow with the history."""

    def __init__(self) -> None:
        self._bits = bytearray(1 << (_BITS - 3))
        self._in_copy = True

    def next_transcript(self) -> None:
        self._in_copy = True

    def is_copy(self, time: float, event: Event) -> bool:
        """True until the transcript's first event that no earlier one had. Forks leave subagents' files behind."""
        if event.subagent is not None:
            return False
        key = hash(repr((time, event.handler, getattr(getattr(event, "call", None), "id", ""))))
        for part in (key, key >> _BITS):
            byte, bit = divmod(part % (1 << _BITS), 8)
            self._in_copy &= bool(self._bits[byte] >> bit & 1)
            self._bits[byte] |= 1 << bit
        return self._in_copy
