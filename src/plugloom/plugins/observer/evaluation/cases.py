"""The conversations. The files explain their own format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from plugloom import Event, Message, Prompted, ToolCall, ToolFinished, TurnEnded

from ..memory import Memory
from ..note import Note


@dataclass(frozen=True)
class Case:
    name: str
    why: str
    turns: list[dict[str, Any]]
    about: tuple[str, ...] = ()
    """Words, one of which a note on the point would hold. Empty where silence is right."""
    wire: str = ""
    """The tripwire that is meant for it, if any."""
    shown: tuple[str, ...] = ()
    known: tuple[str, ...] = ()

    def memory(self) -> Memory:
        memory = Memory({"known": list(self.known)})
        for text in self.shown:
            memory.remember(Note(text), "", len(self.shown))
        return memory

    def happenings(self) -> Iterator[Message | ToolFinished]:
        for turn in self.turns:
            if "person" in turn:
                yield Message("user", turn["person"])
            elif "agent" in turn:
                yield Message("assistant", turn["agent"])
            else:
                yield ToolFinished(_call(turn), "error" if "error" in turn else "success", _result(turn))

    def events(self) -> Iterator[Event]:
        answer = ""
        for one in self.happenings():
            if isinstance(one, ToolFinished):
                answer = ""
                yield one
            elif one.role == "assistant":
                answer = one.text
            else:
                yield from (TurnEnded(answer=answer), Prompted(one.text))
        yield TurnEnded(answer=answer)

    def messages(self) -> list[Message]:
        messages: list[Message] = []
        for one in self.happenings():
            if isinstance(one, Message):
                messages.append(one)
            else:
                messages += [Message("assistant", "", (one.call,)), Message("tool", one.text)]
        return messages


def load() -> list[Case]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return [Case(**case) for path in files for case in yaml.safe_load(path.read_bytes())]


def _call(turn: dict[str, Any]) -> ToolCall:
    if "run" in turn:
        return ToolCall("Bash", {"command": turn["run"]})
    if "read" in turn:
        return ToolCall("Read", {"file_path": turn["read"]})
    if "write" in turn:
        return ToolCall("Write", {"file_path": turn["write"], "content": turn["new"]})
    return ToolCall("Edit", {"file_path": turn["edit"], "old_string": turn["old"], "new_string": turn["new"]})


def _result(turn: dict[str, Any]) -> str:
    return str(turn.get("error") or turn.get("out") or ("The file was saved." if "new" in turn else ""))
