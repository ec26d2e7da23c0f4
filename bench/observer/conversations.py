"""Real conversations as turns of events. Reading transcripts is slow, so the turns are kept beside them."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from plugloom import Event, Prompted, SubagentEnded, SubagentStarted, ToolFinished, TurnEnded
from plugloom.adapters.common.history import Reading
from plugloom.replay import finding

_KEPT = (Prompted, ToolFinished, SubagentStarted, SubagentEnded, TurnEnded)


@dataclass
class Conversation:
    name: str
    cwd: Path
    turns: list[list[Event]]


def load(folder: Path) -> list[Conversation]:
    cache = folder / "turns.pickle"
    if not cache.exists():
        found = sorted(finding.find([folder])[0], key=lambda one: one.conversation.path)
        cache.write_bytes(pickle.dumps([_read(one) for one in found]))
    conversations: list[Conversation] = pickle.loads(cache.read_bytes())
    return conversations


def _read(found: finding.Found) -> Conversation:
    turns: list[list[Event]] = []
    for _, event in found.history.events(found.conversation, Reading()):
        if isinstance(event, Prompted):
            turns.append([])
        if turns and isinstance(event, _KEPT):
            turns[-1].append(event)
    return Conversation(found.conversation.path.stem, found.conversation.cwd, turns)
