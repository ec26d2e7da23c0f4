"""The two lists to avoid, which all of the person's agents share: notes already shown, and known topics."""

from dataclasses import dataclass
from typing import Any

from .note import Note

MAX_TOPICS = 500


def same(one: str, other: str) -> bool:
    """Equal but for case, spacing and the final stop. Nothing looser: similar notes may contradict each other."""
    return _plain(one) == _plain(other)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。．!！ ")


@dataclass(frozen=True)
class Memory:
    shared: dict[str, Any]
    project: str = ""

    @property
    def shown(self) -> list[dict[str, Any]]:
        """Oldest first."""
        return self.shared.setdefault("shown", [])  # type: ignore[no-any-return]

    @property
    def shown_here(self) -> list[dict[str, Any]]:
        """Only these go to a model, as a note may quote a project that its provider must not see."""
        return [note for note in self.shown if note.get("project", "") == self.project]

    @property
    def known(self) -> list[str]:
        return self.shared.setdefault("known", [])  # type: ignore[no-any-return]

    def remember(self, note: Note, agent: str, keep: int) -> None:
        names = ("id", "time", "tag", "text", "topic", "title", "detail", "source")
        self.shown.append({name: getattr(note, name) for name in names} | {"agent": agent, "project": self.project})
        del self.shown[:-keep]

    def know(self, topic: str) -> None:
        self.known[:] = [*(known for known in self.known if not same(known, topic)), topic][-MAX_TOPICS:]

    def knows(self, note: Note) -> bool:
        return any(same(known, note.text) or same(known, note.subject) for known in self.known)

    def objection(self, note: Note, repeats: bool | None) -> str | None:
        """Why a note is nothing new, if it is not. `repeats` is the model's own word on that."""
        if any(same(shown["text"], note.text) for shown in self.shown):
            return "it was shown before"
        if self.knows(note):
            return "the person knows its topic"
        if repeats:
            return "the model says that it repeats a listed note"
        # With an explicit "repeats: no", a second note on one topic may be the very news that the first is wrong.
        if repeats is None and note.topic and any(same(shown["topic"], note.topic) for shown in self.shown):
            return "a note on its topic was shown before"
        return None
