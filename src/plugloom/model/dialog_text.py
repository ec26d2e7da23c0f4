"""What a dialog is about, for a person who cannot see the terminal. Nothing is cut, and nothing can hide."""

import difflib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from .events import PermissionAsked, ToolCall
from .inbox import Form, Kind, Option, Question
from .text import excerpt, one_line, spelt_out

_REMARKS = ("command", "description", "timeout")
"""The fields of a shell call that need no line of their own."""


class DialogText(NamedTuple):
    kind: Kind
    text: str
    detail: str = ""
    form: Form = "text"
    questions: tuple[Question, ...] = ()


def describe(asked: PermissionAsked) -> DialogText:
    call = asked.call
    if questions := questions_of(call):
        return DialogText("question", headline(questions[0].text), questions=questions)
    if call.tool == "ExitPlanMode":
        plan = str(call.args.get("plan") or "")
        return DialogText("plan", headline(plan.lstrip("# \n")) or "A plan is ready.", spelt_out(plan))
    kind: Kind = "question" if asked.for_person else "permission"
    if call.command is not None:
        others = [f"# {name}: {_as_json(value)}" for name, value in call.args.items() if name not in _REMARKS]
        return DialogText(kind, headline(call.headline), spelt_out("\n".join([*others, call.command])), "command")
    if diff := asked.diff or _diff(call):
        return DialogText(kind, headline(call.headline), spelt_out(diff), "diff")
    return DialogText(kind, headline(call.headline), spelt_out(_as_json(call.args, indent=2)) if call.args else "")


def headline(text: str) -> str:
    return one_line(excerpt(text.strip().replace("\n", " ⏎ "), 300), 300)


def questions_of(call: ToolCall) -> tuple[Question, ...]:
    if call.tool != "AskUserQuestion":
        return ()
    return tuple(
        Question(str(one.get("question", "")), _options(one), bool(one.get("multiSelect")))
        for one in _mappings(call.args.get("questions"))
    )


def _options(question: Mapping[str, Any]) -> tuple[Option, ...]:
    options = _mappings(question.get("options"))
    return tuple(Option(str(one.get("label", "")), str(one.get("description", ""))) for one in options)


def _diff(call: ToolCall) -> str:
    """Empty unless it shows all that the call does."""
    if call.parts:  # the patch as it was written, as its parts leave out deletions, moves and context
        return "\n".join(map(str, (call.raw or {}).get("args", call.args).values()))
    lines = [f"--- {call.path}", f"+++ {call.path}"]
    if call.tool == "Write" and isinstance(content := call.args.get("content"), str):
        return "\n".join([*lines, "@@ the whole file @@", *(f"+{line}" for line in _lines(content))])
    if call.tool not in ("Edit", "MultiEdit"):
        return ""
    for edit in _mappings(call.args.get("edits")) or [call.args]:
        old, new = edit.get("old_string"), edit.get("new_string")
        if not (isinstance(old, str) and isinstance(new, str)):
            return ""
        lines.append("@@ everywhere in the file @@" if edit.get("replace_all") else "@@")
        lines += list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=len(old), lineterm=""))[3:]
    return "\n".join(lines)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def _mappings(value: object) -> list[Mapping[str, Any]]:
    return [one for one in value if isinstance(one, Mapping)] if isinstance(value, list) else []


def _as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)
