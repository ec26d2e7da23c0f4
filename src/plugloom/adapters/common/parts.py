"""Messages in the Gemini API's form, which both Gemini CLI and Qwen Code keep in their transcripts."""

from collections.abc import Iterator

from plugloom.runtime.link import Message

from .files import items, section
from .records import text_of


def results_in(parts: object) -> Iterator[Message]:
    for part in items(parts):
        if response := section(part, "functionResponse", "response"):
            yield Message("tool", text_of(response.get("output") or response.get("error")))
