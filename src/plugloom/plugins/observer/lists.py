"""The actions that list and edit what all agents share, for the command line and the canvas."""

from typing import Any

from plugloom import Refused, action, one_line, query, suggest

from .memory import Memory, same

Json = dict[str, Any]


@query
def list_notes(shared: Json) -> list[Json]:
    """The notes that are not repeated, oldest first."""
    return Memory(shared).shown


@action
def edit_note(shared: Json, id: str, text: str) -> None:
    """Reword a note, as the model will read it on its list."""
    _note(shared, id)["text"] = _given(text)


@action
def forget_notes(shared: Json, ids: list[str] | None = None) -> None:
    """Let these notes, or with no ids all of them, be raised again."""
    shown = Memory(shared).shown
    gone = list(shown) if ids is None else [_note(shared, id) for id in ids]
    shown[:] = [note for note in shown if note not in gone]


@query
def list_topics(shared: Json) -> list[str]:
    """The topics that the person knows."""
    return Memory(shared).known


@action
def add_topic(shared: Json, topic: str) -> None:
    """Never raise this topic."""
    Memory(shared).know(_given(topic))


@action
def forget_topics(shared: Json, topics: list[str] | None = None) -> None:
    """Let these topics, or with none given all of them, be raised again."""
    known = Memory(shared).known
    for topic in topics or ():
        if not any(same(topic, other) for other in known):
            raise Refused(f"No known topic is {topic!r}. {suggest(topic, known)}")
    known[:] = [other for other in known if topics is not None and not any(same(other, one) for one in topics)]


def _note(shared: Json, id: str) -> Json:
    if found := next((note for note in Memory(shared).shown if note["id"] == id), None):
        return found
    raise Refused(f"No note has the id {id!r}. `plugloom observer notes` lists them.")


def _given(text: str) -> str:
    if line := one_line(text, 400):
        return line
    raise Refused("The text is empty.")
