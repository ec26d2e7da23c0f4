"""From a rule's validated shape to the rule, and the faults that only show between its keys."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .. import outcomes
from ..matching import facts, matchers
from ..matching.conditions import Check, Condition, Runs, SoFar, Unless, Would
from ..matching.matchers import Matcher
from ..matching.patterns import parse_path
from ..problems import Place, RuleError
from ..rule import TARGETS, Rule, identity
from .schema import Call, Conditions, RuleShape, TextTests

_AT_TOOLS = ("before_tool", "after_tool")
_GUARDS = ("block", "ask")
_MOMENTS_OF = {
    "tool": (*_AT_TOOLS, "file_changed"),
    "runs": _AT_TOOLS,
    "writes": (*_AT_TOOLS, "file_changed"),
    "would": ("before_tool",),
    "stages": ("before_tool",),
    "output": ("after_tool",),
    "prompt": ("prompt",),
    "answer": ("turn_end",),
}
_OUTCOMES = {
    "discard_work": Would("discard", outcomes.LOOKED_INTO, outcomes.discarded, in_doubt=outcomes.DISCARDING),
    "wipe_project": Would("delete", outcomes.REMOVING, outcomes.wiped),
}
# Patterns that are right in Claude Code's permission rules, and here match no call.
_MISTAKES = (
    (r"Bash\(.*\w:\*\)$", "the colon is matched as it stands", "For any arguments, write a space or just *."),
    (
        r"""(?:(?:Read|Edit|MultiEdit|Write)\|?|(?!))++\((?:file_path *[~=] *["'][\w.]|[\w.][^~=]*+$)""",
        "a call's path is absolute, so a relative one never matches",
        "Put **/ in front of it.",
    ),
)


def build(shape: RuleShape, written: dict[str, Any], name: str) -> Rule:
    conditions = list(_conditions(shape, when_unsure=shape.action in _GUARDS))
    watches = {key: _watch(call, written["history"][key]) for key, call in shape.history or () if call}
    if watches:
        conditions.append(SoFar(*(watches[key].name if key in watches else None for key in ("happened", "not_since"))))
    if shape.unless:
        conditions.append(Unless('"unless"', (*_named_tools(shape.unless), *_conditions(shape.unless))))
    return Rule(
        name,
        shape.when,
        _tools(shape),
        tuple(conditions),
        message=shape.message.content,
        target=shape.message.target or "conversation",
        cooldown=shape.message.cooldown_turns or 0,
        blocks=shape.action in _GUARDS,
        asks=shape.action == "ask",
        max_times=shape.max_times,
        watches=tuple(watches.values()),
        identity=identity({key: value for key, value in written.items() if key not in ("description", "examples")}),
    )


def _watch(call: Call, written: Any) -> Rule:
    description = f"call like {json.dumps(written, ensure_ascii=False, sort_keys=True)}"
    return Rule(description, "after_tool", _tools(call), tuple(_conditions(call)))


def _tools(call: Call) -> frozenset[str]:
    if call.tool:
        return call.tool.names
    return frozenset(["Bash"] if _is_about_commands(call) else [])


def _is_about_commands(call: Call) -> bool:
    return bool(call.runs or (isinstance(call, Conditions) and (call.would or call.stages)))


def _named_tools(call: Call) -> Iterator[Check]:
    if names := _tools(call):
        yield Check(facts.TOOL, Matcher("be", "|".join(names), set(map(matchers.encode, names)).__contains__))


def _conditions(call: Call, *, when_unsure: bool = False) -> Iterator[Condition]:
    if call.tool:
        yield from call.tool.checks
    if call.runs:
        yield Runs(tuple(call.runs), call.dry_runs is not False, when_unsure)
    yield from _checks(facts.WRITTEN, call.writes)
    if call.output and call.output.status not in (None, "any"):
        yield Check(facts.STATUS, matchers.exact(str(call.output.status)))
    if call.output and (content := call.output.content):
        yield from _checks(facts.RESULT, content)
        yield from (Check(facts.result_field(parse_path(test.path)), test.value) for test in content.fields or ())
    if isinstance(call, Conditions):
        yield from _checks(facts.PROMPT, call.prompt)
        yield from _checks(facts.ANSWER, call.answer)
        if call.tests:
            yield Check(facts.TESTS, matchers.exact(call.tests))
        if call.would:
            yield _OUTCOMES[call.would]
        if call.stages:
            tests = tuple(test for _, test in call.stages if test)
            yield Would("stage", outcomes.STAGING, outcomes.staged, tests)


def _checks(field: facts.Field, tests: TextTests | None) -> Iterator[Check]:
    return (Check(field, test) for _, test in tests or () if isinstance(test, Matcher))


def faults(shape: RuleShape, written: dict[str, Any]) -> Iterator[tuple[Place, RuleError]]:
    yield from _misplaced(shape, shape.when, ())
    if shape.unless:
        yield from _misplaced(shape.unless, shape.when, ("unless",))
    for key in ("unless", "history"):
        if (part := getattr(shape, key)) and all(value is None for _, value in part):
            yield (key,), RuleError("Load", "this tests nothing", "Give it a condition, or remove it.")
    if shape.when in _AT_TOOLS and not (shape.tool or shape.writes or _is_about_commands(shape)):
        yield (), RuleError("Load", '"tool" is missing', 'Add it: "*" is every tool.')
    if "when" not in written and shape.action not in _GUARDS and shape.message.target is None:
        fix = f'Write {{"target": …, "content": …}}, with one of: {", ".join(TARGETS)}.'
        yield ("message",), RuleError("Load", '"target" is missing', fix)
    if shape.action == "block" and shape.when not in ("before_tool", "turn_end"):
        fix = 'Set "when" to "before_tool" or "turn_end".'
        yield ("action",), RuleError("Load", f"nothing can be blocked at {shape.when}", fix)
    if shape.action == "ask" and shape.when != "before_tool":
        yield ("action",), RuleError("Load", f"nothing can be asked at {shape.when}", 'Set "when" to "before_tool".')
    if shape.action in _GUARDS and shape.message.cooldown_turns:
        guard = "a block" if shape.action == "block" else "a rule that asks"
        yield ("message", "cooldown_turns"), RuleError("Warning", f"{guard} has no cooldown", "Remove it.")
    if not shape.message.content.strip():
        yield ("message", "content"), RuleError("Warning", "the message is empty", "Say what the model should do.")
    for mistake, message, fix in _MISTAKES:
        if isinstance(pattern := written.get("tool"), str) and re.match(mistake, pattern):
            yield ("tool",), RuleError("Warning", message, fix)
    for key in ("writes", "stages", "prompt", "answer"):
        if isinstance(glob := written.get(key), str) and "*" not in glob:
            fix = 'To find it anywhere, put * on both sides or write {"contains": …}.'
            yield (key,), RuleError("Warning", "a glob must match the whole text", fix)


def _misplaced(conditions: Conditions, when: str, place: Place) -> Iterator[tuple[Place, RuleError]]:
    for key, moments in _MOMENTS_OF.items():
        if getattr(conditions, key) and when not in moments:
            fix = f'Set "when" to {" or ".join(map(json.dumps, moments))}, or remove "{key}".'
            yield (*place, key), RuleError("Load", f'"{key}" cannot be tested at {when}', fix)
