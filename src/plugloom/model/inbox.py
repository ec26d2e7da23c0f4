"""What waits for the person, and what they answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .errors import Refused

Kind = Literal["permission", "question", "plan", "turn", "trust", "note", "change"]
Form = Literal["text", "command", "diff"]

YES, NO, SEEN, OTHER = "yes", "no", "seen", "other"


@dataclass(frozen=True, slots=True)
class Option:
    """One of the answers that a question suggests."""

    label: str
    """What the model is told if it is chosen."""
    description: str = ""
    """What it means."""


@dataclass(frozen=True, slots=True)
class Question:
    """One of the questions that a model has put to the person."""

    text: str
    """The question."""
    options: tuple[Option, ...] = ()
    """The person may also answer in their own words."""
    several: bool = False
    """More than one option may be chosen."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """Something in the inbox. What it says never changes: anything new is a new item, with a new id."""

    id: str
    """An answer names it."""
    agent: str
    """The agent's name."""
    agent_id: str
    """The agent's id."""
    kind: Kind
    """The first three are dialogs. `turn` has ended unseen, `trust` is a project's, and cards offer the last two."""
    text: str
    """One line, with secrets masked."""
    since: float
    """When it began to wait."""
    detail: str = ""
    """The whole command, diff, plan or answer. Characters that would not show are spelt out."""
    reason: str = ""
    """Why a card has put the call to the person."""
    form: Form = "text"
    """How to show `detail`."""
    subagent: str = ""
    """The subagent that asks, by its task."""
    folder: str = ""
    """Where the call would run, or else where the agent works."""
    branch: str = ""
    """The agent's git branch."""
    card: str = ""
    """The card that offers it."""
    choices: tuple[str, ...] = ()
    """The answers that it takes, besides those to its `questions`."""
    questions: tuple[Question, ...] = ()
    """What the model asks. They are answered together."""
    elsewhere: str = ""
    """Why it must be answered in the terminal. Empty if it can be answered in the inbox."""


@dataclass(frozen=True, slots=True)
class Offer:
    """An item that a card puts into the inbox. If several arrows offer the same, it shows once and each is answered."""

    text: str
    """What it is about, in a sentence."""
    choices: Mapping[str, Callable[[], object]]
    """What each answer does: a `def` or an `async def`. The card should then stop offering it."""
    detail: str = ""
    """All that the person should read before they answer."""
    kind: Literal["note", "change"] = "note"
    """A `change` takes effect only if the person accepts it."""
    key: str = ""
    """Tells apart offers that read the same."""
    since: float | None = None
    """When it began to wait. The default is when it was first offered."""


@dataclass(frozen=True, slots=True)
class Response:
    """The person's answer, once it is known to fit its item."""

    choice: str
    """One of the item's `choices`, or `yes` if its questions are answered."""
    message: str = ""
    """For the model."""
    picked: Sequence[Sequence[str]] = field(default=())
    """For each question, the labels chosen or the person's own words."""

    @property
    def yes(self) -> bool:
        return self.choice == YES


def response_to(item: Item, words: Sequence[str | Sequence[str]], message: str = "") -> Response:
    """Make sense of an answer: one of the item's choices, or a word for each of its questions."""
    if item.elsewhere:
        raise Refused(item.elsewhere)
    word = words[0].strip().lower() if len(words) == 1 and isinstance(words[0], str) else None
    labels = {option.label.lower() for question in item.questions for option in question.options}
    for choice in item.choices:
        if word == choice.lower() and word not in labels:
            return Response(choice, message)
    if not item.questions:
        raise Refused(f"Answer it with {' or '.join(item.choices)}.")
    if len(words) != len(item.questions):
        raise Refused(f"It takes one choice for each of its questions: {len(item.questions)}, not {len(words)}.")
    picked = [_picked(question, said, message) for question, said in zip(item.questions, words, strict=True)]
    is_used = any(message in answers for answers in picked)
    return Response(YES, "" if is_used else message, picked)


def _picked(question: Question, said: str | Sequence[str], message: str) -> list[str]:
    """A list is taken as it is. A word names an option by its label or number, or several with commas between."""
    if not isinstance(said, str):
        picked = [answer for answer in said if answer.strip()]
    elif label := _label(question, said, message):
        picked = [label]
    else:
        picked = [_label(question, part, message) for part in said.split(",")]
    if not picked or not all(picked):
        offered = [f"{number} ({option.label})" for number, option in enumerate(question.options, 1)]
        raise Refused(f"“{question.text}” takes {', '.join([*offered, f'or {OTHER} with a message'])}.")
    if len(picked) > 1 and not question.several:
        raise Refused(f"“{question.text}” takes only one choice.")
    return list(dict.fromkeys(picked))


def _label(question: Question, word: str, message: str) -> str:
    """A label beats a number, as labels may be numbers."""
    labels = [option.label for option in question.options]
    meanings = {OTHER: message}
    meanings |= {str(number): label for number, label in enumerate(labels, 1)}
    meanings |= {label.lower(): label for label in labels}
    return meanings.get(word.strip().lower(), "")
