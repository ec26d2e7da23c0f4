"""Choose the reply from the request alone, so that retries, resumes and parallel subagents need no state."""

import re
from collections.abc import Mapping, Sequence

from .replies import Step
from .request import Request

# Context that CLIs add to a user message. It can quote anything, a trigger too.
INJECTED = re.compile(r"<(system-reminder|environment_context|session_context|hook_context)>.*?</\1>", re.DOTALL)

Scripts = Mapping[str, Sequence[Step]]


def next_step(scripts: Scripts, request: Request) -> "Step | None":
    """The newest user text with a trigger picks the script, and the model's answers since then pick the step."""
    answers, speaking = 0, False
    for part in reversed(request.parts):
        if part.role == "assistant" and not speaking:
            answers += 1
        speaking = part.role == "assistant"
        if part.role == "user" and (trigger := _trigger_in(INJECTED.sub("", part.text), scripts)):
            steps = scripts[trigger]
            return steps[answers] if answers < len(steps) else None
    return None


def side_step(scripts: Scripts, request: Request) -> "Step | None":
    """A side request has one answer, and its trigger may be in the system prompt too."""
    trigger = _trigger_in(f"{request.system}\n{request.new_text}", scripts)
    return None if trigger is None else scripts[trigger][0]


def _trigger_in(text: str, scripts: Scripts) -> str | None:
    """The longest trigger that stands in the text as whole words."""
    found = (t for t in scripts if t in text and re.search(rf"(?<!\w){re.escape(t)}(?!\w)", text))
    return max(found, key=len, default=None)
