"""The conversation as text for another model: masked first, then cut to fit."""

import json
from collections.abc import Sequence

from plugloom import Message, ToolCall, clean, mask_secrets

BYTES_PER_TOKEN = 3  # on the safe side, as code and Chinese take more tokens than English prose

_SPEAKERS = {"user": "PERSON", "assistant": "AGENT", "tool": "RESULT"}
_LENGTHS = {"user": 2400, "assistant": 2400, "tool": 900}
_GAP = "[… left out …]"


class Transcript:
    """Each message is masked and cut once. Later looks pay only for what is new."""

    def __init__(self) -> None:
        self._lines: dict[int, str] = {}

    def fit(self, messages: Sequence[Message], tokens: int) -> str:
        """What the person said may take a third of the room, however old it is. The newest of the rest fills it."""
        keys = [hash((message.role, message.text, repr(message.calls))) for message in messages]
        self._lines = {key: self._lines.get(key) or _line(message) for key, message in zip(keys, messages, strict=True)}
        room = tokens * BYTES_PER_TOKEN
        lines = [_cut(self._lines[key], room // 10) if room < 24_000 else self._lines[key] for key in keys]
        newest_first = range(len(lines) - 1, -1, -1)
        persons = [number for number in newest_first if messages[number].role == "user"]
        kept: set[int] = set()
        used = 0
        for candidates, limit in ((persons[:1] + persons[-1:] + persons, room // 3), (newest_first, room)):
            for number in (number for number in candidates if number not in kept):
                size = len(lines[number].encode()) + len(_GAP) + 8
                if used + size > limit:
                    break
                kept.add(number)
                used += size
        gaps = (number for number in range(len(lines)) if number in kept or number + 1 in kept)
        return "\n\n".join(lines[number] if number in kept else _GAP for number in gaps)


def _line(message: Message) -> str:
    parts = [_cut(_masked(message.text), _LENGTHS[message.role]), *map(_call, message.calls)]
    said = "\n".join(filter(None, parts)).replace("</conversation", "<\\/conversation")
    # Indented, so that no tool result can pass for the person's words.
    return f"{_SPEAKERS[message.role]}: " + said.replace("\n", "\n  ")


def _call(call: ToolCall) -> str:
    given = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in call.args.items()
    )
    return f"[calls {call.tool}] " + _cut("\n".join(_cut(_masked(argument), 700) for argument in given), 1600)


def _masked(text: str) -> str:
    """Of a long text, only far more than will be kept: a cut must not land inside a secret before it is masked."""
    return mask_secrets(clean(_cut(text, 40_000)))


def _cut(text: str, length: int) -> str:
    """Both ends are kept: a result's verdict is usually its last line."""
    half = max(length // 2, 1)
    return text if len(text) <= length else f"{text[:half]} … {text[-half:]}"
