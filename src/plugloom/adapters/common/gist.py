"""What an agent was asked and what it last answered, from its CLI's own record."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from plugloom.model.events import Event, Prompted, TurnEnded

from .records import Said

_ADDED_BY_HOOKS = ("<hook_context>", "<qwen:user-prompt-submit-context>", "<system-reminder>")


@dataclass
class Gist:
    prompts: list[tuple[float, str]] = field(default_factory=list)
    """The person's, oldest first, each with its time, or 0 if the CLI gives none."""
    answer: str = ""
    """The model's latest words since the last of them."""


def gist_of(found: Iterable[tuple[float, Event | Said]]) -> Gist:
    """Only some readers can tell the person's prompts from other text in the user's role."""
    typed, in_users_role = Gist(), Gist()
    for time, one in found:
        match one:
            case Prompted(by_person=True, subagent=None):
                typed.prompts.append((time, one.text))
                typed.answer = ""
            case Said(subagent=None) if one.message.role == "user" and (text := _own_words(one.message.text)):
                in_users_role.prompts.append((time, text))
                in_users_role.answer = ""
            case Said(subagent=None) if one.message.role == "assistant" and one.message.text:
                typed.answer = in_users_role.answer = one.message.text
            case TurnEnded(subagent=None) if one.answer:
                typed.answer = in_users_role.answer = one.answer
    return typed if typed.prompts else in_users_role


def _own_words(text: str) -> str:
    for tag in _ADDED_BY_HOOKS:
        text = text.partition(tag)[0]
    return text.strip()
