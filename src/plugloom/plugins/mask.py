"""Keep secrets in tools' results from the model, and keep the masks out of the person's files."""

import json
import re
from pathlib import Path

from plugloom import (
    MASK,
    Block,
    Capability,
    Plugin,
    Replace,
    Tell,
    ToolCall,
    ToolCalled,
    ToolFinished,
    Why,
    clean,
    find_secrets,
)
from plugloom.shell import read_only

_A_MASK = re.compile(r"\[masked\\*\]")  # also as it is escaped for sed
_WRITE_NOTHING = {"Read", "Grep", "Glob", "Agent", "Task", "TodoWrite", "AskUserQuestion", "ExitPlanMode", "WebSearch"}
_LARGEST_FILE = 500_000

_EXPLANATION = (
    f"{MASK} in a result stands for a secret that plugloom hides from you. The real value is still in place. "
    f"Never write {MASK} anywhere: edit around it, or use the variable or file that holds the value."
)
_FAREWELL = f"Secrets are no longer hidden. Never write {MASK} from an earlier result: read the file again first."
_HOLDS_A_MASK = (
    f"This holds {MASK}, which stands for a secret that you have not seen, and could overwrite the real value. "
    "Change only the text around it, or ask the user."
)
_DROPS_A_SECRET = (
    "{file} holds a secret that is hidden from you, and writing the whole file would lose it. "
    "Edit only the lines that must change, or ask the user."
)


class Mask(Plugin):
    """Hide keys, tokens and passwords in tools' results from the model."""

    title = "Mask"
    needs = (Capability.REPLACE, Capability.BLOCK)
    judges_reads = False
    deadline = 20  # a result of megabytes takes seconds, and must not get through for that

    def disconnected(self, why: Why) -> None:
        if why == "removed" and "explained" in self.state:
            self.agent.tell_next(_FAREWELL)

    def tool_finished(self, event: ToolFinished) -> list[Replace | Tell]:
        text = event.text
        if "\x1b" in text:  # a colour between a name and its value would hide the secret
            text = clean(text)
        if not (secrets := find_secrets(text)):
            return []
        effects: list[Replace | Tell] = [Replace(_masked(text, secrets), f"secrets masked: {len(secrets)}")]
        if refusal := self.agent.why_no_replace(event):
            self.agent.toast(f"A secret in the result of {event.call.summary} reached the model: {refusal}.")
        elif self.state.get("explained") != (reader := f"{self.agent.context} {event.subagent}"):
            self.state["explained"] = reader
            effects.append(Tell(_EXPLANATION))
        return effects

    def tool_called(self, event: ToolCalled) -> Block | None:
        cwd = event.cwd or self.agent.cwd
        for call in event.call.parts or (event.call,):
            if reason := _danger(call, cwd):
                return Block(reason)
        return None


def _masked(text: str, secrets: list[tuple[int, int]]) -> str:
    """The line breaks of a long key stay, so that later lines keep their numbers."""
    pieces, position = [], 0
    for start, end in secrets:
        pieces += [text[position:start], MASK, "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*pieces, text[position:]])


def _danger(call: ToolCall, cwd: Path) -> str | None:
    has_mask = call.tool not in _WRITE_NOTHING and _A_MASK.search(json.dumps(dict(call.args), default=str))
    if call.command is not None:
        return _HOLDS_A_MASK if has_mask and not read_only(call.command, cwd, "/") else None
    if not (has_mask or call.tool == "Write"):
        return None

    content = _content(cwd / call.edits[0]) if call.edits else ""
    secrets = [content[start:end] for start, end in find_secrets(content)]
    is_the_files_own_word = MASK in content and not secrets
    if has_mask and not is_the_files_own_word:
        return _HOLDS_A_MASK
    if any(secret not in call.written for secret in secrets):
        return _DROPS_A_SECRET.format(file=call.path)
    return None


def _content(file: Path) -> str:
    try:
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return ""
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""
