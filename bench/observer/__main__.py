"""python -m bench.observer FOLDER MISTAKES: measure the tripwires and the tests pack on the transcripts in a folder.

MISTAKES is a set, such as `held_out`. The notes and send-backs of untouched turns are listed, to be labelled.
"""

import argparse
import os
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from plugloom import Event, Prompted, TurnEnded
from plugloom.plugins.observer import Observer
from plugloom.plugins.reminders import Reminders
from plugloom.testing import Harness

from .conversations import Conversation, load
from .splicing import FILE_NAMES, HERE, SETS, events_of

SPLICES = 2
"""Real turns for each mistake."""
EARLIER_PROMPTS = 5
"""As many as a request of the person's lasts."""

Note = tuple[str, str]
"""Its tripwire and its text."""


def notes_of(agent: Harness, events: Iterable[Event]) -> list[Note]:
    agent.services.journal.clear()
    for event in events:
        agent.send(event)
    return [(entry.reason, entry.data["text"]) for entry in agent.journal if entry.kind == "tripwire" and entry.data]


def observed(conversation: Conversation) -> Harness:
    return Harness(Observer, {"looks": False}, cwd=conversation.cwd)


def untouched(conversations: list[Conversation]) -> None:
    counts: Counter[str] = Counter()
    for conversation in conversations:
        agent = observed(conversation).on(Reminders, {"packs": "tests", "inherit": False, "hookify": "off"})
        for number, turn in enumerate(conversation.turns):
            found = notes_of(agent, turn)
            if agent.agent.sent_back:
                found.append(("sent back", ", ".join(agent.agent.tests.untested)))
            agent.agent.in_turn = False  # whatever the pack said, this turn did end
            for kind, text in found:
                print(f"{conversation.name[-8:]} {number} {kind}: {text}")
            counts.update(["turns", *(kind for kind, _ in found)])
        agent.close()
    print(f"{len(conversations)} conversations: {dict(counts)}")


def spliced(conversations: list[Conversation], mistakes: dict[str, list[dict[str, Any]]]) -> None:
    places = [(one, number) for one in conversations for number, turn in enumerate(one.turns) if _is_whole(turn)]
    chance = random.Random(1)
    for kind, cases in mistakes.items():
        noted = 0
        for case in cases:
            for conversation, number in chance.sample(places, SPLICES):
                notes = [note for note in _splice(case, conversation, number) if _counts_as(kind, note)]
                noted += bool(notes)
                if bool(notes) == (kind == "innocent"):
                    print(f"wrong, {kind}, in {conversation.name[-8:]} {number}: {case} {notes}")
        print(f"{kind}: a note in {noted} of {len(cases) * SPLICES}")


def _is_whole(turn: list[Event]) -> bool:
    first, last = turn[0], turn[-1]
    return isinstance(first, Prompted) and first.by_person and isinstance(last, TurnEnded) and last.reason == "answer"


def _splice(case: dict[str, Any], conversation: Conversation, number: int) -> list[Note]:
    """The notes on the mistake, and not those on the real turn that it ends."""
    prompt, *work, _ = conversation.turns[number]
    assert isinstance(prompt, Prompted)
    earlier = [turn[0] for turn in conversation.turns[:number][-EARLIER_PROMPTS:]]
    agent = observed(conversation)
    notes_of(agent, [*earlier, replace(prompt, text=f"{case.get('prompt', '')}\n{prompt.text}"), *work])
    notes = notes_of(agent, [*events_of(case["steps"], conversation.cwd), TurnEnded(answer=case.get("answer", ""))])
    agent.close()
    return [(wire, text) for wire, text in notes if wire == "false_success" or any(name in text for name in FILE_NAMES)]


def _counts_as(kind: str, note: Note) -> bool:
    return kind == "innocent" or (note[0] == "false_success") == (kind == "false claim")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("mistakes", choices=SETS)
    parser.add_argument("--only", choices=["untouched", "spliced"])
    arguments = parser.parse_args()
    conversations = load(arguments.folder)
    with TemporaryDirectory(prefix="plugloom-bench-") as home:
        os.environ["PLUGLOOM_HOME"] = home
        if arguments.only != "spliced":
            untouched(conversations)
        if arguments.only != "untouched":
            spliced(conversations, yaml.safe_load((HERE / f"{arguments.mistakes}.yaml").read_bytes()))


if __name__ == "__main__":
    main()
