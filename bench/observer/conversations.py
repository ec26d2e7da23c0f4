"""Real conversations as turns of events. Reading transcripts is slow, so the turns are kept beside them."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from plugloom import Event, Prompted, ToolCalled, ToolFinished
from plugloom.adapters.common.history import Reading
from plugloom.replay import finding, runner


@dataclass
class Conversation:
    name: str
    cwd: Path
    turns: list[list[Event]]


def load(folder: Path) -> list[Conversation]:
    cache = folder / "turns.pickle"
    if not cache.exists():
        found = sorted(finding.find([folder])[0], key=lambda found: found.conversation.path)
        cache.write_bytes(pickle.dumps([_read(one) for one in found]))
    return pickle.loads(cache.read_bytes())


def _read(found: finding.Found) -> Conversation:
    turns: list[list[Event]] = []
    for _, event in runner._events(found, Reading()):
        if isinstance(event, Prompted):
            turns.append([])
        if isinstance(event, ToolCalled | ToolFinished) and event.call.tool in ("Read", "Grep", "Glob"):
            continue
        if turns:
            turns[-1].append(event)
    return Conversation(found.conversation.path.stem, found.conversation.cwd, turns)
