"""hookify's rule files, `.claude/hookify.NAME.local.md`, with hookify's meaning."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from ..matching import facts, matchers
from ..matching.backtracking import python_regex
from ..matching.conditions import Check, Condition, SoFar, Unless
from ..matching.facts import Field, When
from ..matching.matchers import Matcher
from ..problems import Kind, Problem, RuleError, quote, suggest
from ..rule import Rule, identity
from ..ruleset import RuleSet
from . import frontmatter
from .frontmatter import Value

FILE_NAME = re.compile(r"hookify\.(.*)\.local\.md")


@dataclass(frozen=True)
class _Event:
    when: When
    subject: Field | None
    """What a bare `pattern` is tested on."""
    tools: frozenset[str] = frozenset()


def _either(*fields: Field) -> Field:
    name = " or ".join(field.name for field in fields)
    return Field(name, lambda moment: [value for field in fields for value in field.read(moment)])


_COMMAND, _PATH = facts.argument(("command",)), facts.PATH
_FILE = _Event("before_tool", facts.WRITTEN, frozenset(["Edit", "Write", "MultiEdit"]))
_PROMPT, _STOP = _Event("prompt", facts.PROMPT), _Event("turn_end", facts.ANSWER)
_EVENTS = {
    "bash": [_Event("before_tool", _COMMAND, frozenset(["Bash"]))],
    "file": [replace(_FILE, tools=_FILE.tools | {"Read"})],  # hookify tests a rule's path on a Read too
    "prompt": [_PROMPT],
    "stop": [_STOP],
    "all": [_Event("before_tool", _either(_COMMAND, facts.WRITTEN)), _PROMPT, replace(_STOP, subject=None)],
}
# hookify never fires on these, but people write them, and what they mean is plain.
_MEANT_EVENTS = {
    **{name: [replace(_FILE, subject=_either(_PATH, facts.WRITTEN))] for name in ("write", "edit")},
    "sessionstart": [_Event("start", None)],
    "userpromptsubmit": [_PROMPT],
}
_FIELDS = {
    **dict.fromkeys(["content", "new_text", "new_string"], facts.WRITTEN),
    **dict.fromkeys(["old_text", "old_string"], facts.REPLACED),
    **dict.fromkeys(["user_prompt", "prompt"], facts.PROMPT),
    "reason": facts.ANSWER,
    "command": _COMMAND,
    "file_path": _PATH,
}
_COMPARISONS: dict[str, tuple[str, Callable[[bytes, bytes], bool]]] = {
    "contains": ("contain", bytes.__contains__),
    "equals": ("equal", bytes.__eq__),
    "starts_with": ("start with", bytes.startswith),
    "ends_with": ("end with", bytes.endswith),
}
_KEYS = (
    "name",
    "enabled",
    "event",
    "action",
    "pattern",
    "exclude_pattern",
    "conditions",
    "tool_matcher",
    "description",
)
_NOTHING = Value("", 1, 1)


def load(text: str, source: str) -> RuleSet:
    reader = _Reader(source)
    try:
        rules = reader.read(*frontmatter.split(text))
    except RuleError as error:
        reader.report(_NOTHING, error.kind, error.message, error.fix)
        rules = []
    loaded = RuleSet([] if any(problem.is_error for problem in reader.problems) else rules, reader.problems)
    reader.problems = loaded.problems  # where a pattern that is cut off later reports itself
    return loaded


class _Reader:
    def __init__(self, source: str) -> None:
        named = FILE_NAME.fullmatch(PurePath(source).name)
        self.source, self.name = source, named[1] if named else "unnamed"
        self.problems: list[Problem] = []
        self.watches: list[Rule] = []

    def report(self, at: Value, kind: Kind, message: str, fix: str) -> None:
        self.problems.append(Problem(kind, message, fix, self.source, at.line, at.column, rule=self.name))

    def read(self, keys: dict[str, Value], message: str) -> list[Rule]:
        self.name = keys.get("name", _NOTHING).word or self.name
        if keys.get("enabled", _NOTHING).word.lower() in ("false", "no", "off"):
            return []
        for key in sorted(keys.keys() - set(_KEYS)):
            self.report(keys[key], "Warning", f"unknown key {quote(key)} is ignored", "Remove it.")
        events = self._events(keys.get("event", _NOTHING))
        blocks = self._blocks(keys.get("action", _NOTHING), events)
        listed = self._listed(keys.get("conditions", _NOTHING), events)
        pattern = self._regex(keys["pattern"]) if keys.get("pattern", _NOTHING).text and not listed else None
        if not (listed or pattern or any(problem.is_error for problem in self.problems) or events[0].when == "start"):
            fix = "Add a pattern; to match always, write pattern: .*"
            self.report(_NOTHING, "Load", "with no pattern and no conditions, the rule never matches", fix)
        excluded = self._exclusions(keys.get("exclude_pattern", _NOTHING))
        named = frozenset(map(str.strip, keys.get("tool_matcher", _NOTHING).word.split("|"))) - {"", "*"}
        rules = []
        said = identity([message, {key: value.content for key, value in keys.items() if key != "description"}])
        for event in events:
            tools = named & event.tools if named and event.tools else named or event.tools
            if (named and (not tools or event.when != "before_tool")) or (pattern and not event.subject):
                continue
            conditions: list[Condition] = [Check(event.subject, pattern)] if pattern and event.subject else [*listed]
            subject = _either(event.subject or facts.ANSWER, _PATH)
            conditions += (Unless("exclude_pattern", (Check(subject, each),)) for each in excluded)
            can_block = event.when in ("before_tool", "turn_end")
            rule = Rule(self.name, event.when, tools, tuple(conditions), message or self.name)
            rules.append(replace(rule, blocks=blocks and can_block, watches=tuple(self.watches), identity=said))
        if events and not rules:
            fix = "Remove the tool_matcher, or the pattern of a rule for the start."
            self.report(keys.get("event", _NOTHING), "Load", "the rule can never match on this event", fix)
        return rules

    def _events(self, event: Value) -> list[_Event]:
        name = re.sub("[-_ ]", "", event.word.lower()) or "all"
        if name in _MEANT_EVENTS:
            message = f"hookify has no event {quote(event.word)} and never fires this rule; plugloom does"
            self.report(event, "Warning", message, "")
        elif name not in _EVENTS:
            self.report(event, "Load", f"{quote(event.word)} is not an event", suggest(name, _EVENTS))
        return _EVENTS.get(name) or _MEANT_EVENTS.get(name, [])

    def _blocks(self, action: Value, events: list[_Event]) -> bool:
        word = action.word.lower() or "warn"
        if word not in ("warn", "block"):
            self.report(action, "Warning", f"the action {quote(word)} only warns", suggest(word, ["warn", "block"]))
        elif word == "block" and [event.when for event in events] in (["prompt"], ["start"]):
            self.report(action, "Warning", "only a tool or a stop can be blocked, so this rule warns", "Write warn.")
        return word == "block"

    def _listed(self, conditions: Value, events: list[_Event]) -> list[Condition]:
        if conditions.word not in ("", "[]") and not conditions.word.startswith("#"):
            self.report(conditions, "Load", "conditions must be a list", "Start each on a new line, with - field:")
        on_any_tool = any(event.when == "before_tool" and not event.tools for event in events)
        return [condition for item in conditions.items for condition in self._condition(item, on_any_tool)]

    def _condition(self, item: dict[str, Value], on_any_tool: bool) -> Iterator[Condition]:
        if "field" not in item or "pattern" not in item:
            self.report(next(iter(item.values())), "Load", "a condition needs a field and a pattern", "Add them.")
            return
        name, operator, pattern = item["field"].word, item.get("operator", _NOTHING), item["pattern"]
        if name == "transcript":
            yield from self._transcript(operator, pattern)
            return
        if name not in _FIELDS and not on_any_tool:
            message = f"hookify has no field {quote(name)}: the rule matches only a tool with such an argument"
            self.report(item["field"], "Warning", message, suggest(name, [*_FIELDS, "transcript"]))
        field = _FIELDS.get(name) or facts.argument((name,))
        if on_any_tool and name in _FIELDS and field not in (_COMMAND, _PATH):
            field = _either(field, facts.argument((name,)))
        if matcher := self._matcher(operator, pattern):
            yield Check(field, matcher)

    def _transcript(self, operator: Value, pattern: Value) -> Iterator[Condition]:
        """Watches each event as it passes, where hookify reads the whole transcript again at every stop."""
        if operator.word.removeprefix("not_") not in ("", "contains", "regex_match"):
            self.report(operator, "InvalidOp", "a transcript can only be searched", "Use contains or regex_match.")
        elif matcher := self._matcher(operator, pattern):
            sought = replace(matcher, negated=False)
            if operator.word.endswith("contains"):  # hookify's own example lists alternatives here
                choices = [matchers.encode(choice) for choice in pattern.text.split("|") if choice]
                sought = replace(sought, search=lambda text: any(choice in text for choice in choices))
            name = f"mention of {quote(pattern.text, matchers.LONGEST_PATTERN)}"
            whens: list[When] = ["prompt", "after_tool", "turn_end"]
            self.watches += (Rule(name, when, conditions=(Check(facts.EVERYTHING, sought),)) for when in whens)
            yield SoFar(None, name) if matcher.negated else SoFar(name, None)

    def _matcher(self, operator: Value, pattern: Value) -> Matcher | None:
        name = operator.word.removeprefix("not_") or "regex_match"
        if name in _COMPARISONS:
            (verb, compare), wanted = _COMPARISONS[name], matchers.encode(pattern.text)
            matcher: Matcher | None = Matcher(verb, pattern.text, lambda text: compare(text, wanted))
        elif name == "regex_match":
            matcher = self._regex(pattern)
        else:
            known = ["regex_match", *_COMPARISONS, "not_contains", "not_regex_match"]
            self.report(operator, "InvalidOp", f"{quote(operator.word)} is not an operator", suggest(name, known))
            return None
        return ~matcher if matcher and operator.word.startswith("not_") else matcher

    def _exclusions(self, value: Value) -> list[Matcher]:
        patterns = [*value.listed, *(each for item in value.items for each in item.values())]
        return [matcher for pattern in patterns if pattern.text and (matcher := self._regex(pattern))]

    def _regex(self, pattern: Value) -> Matcher | None:
        def report(fault: str) -> None:
            self.report(pattern, "InvalidPattern", fault, "Take out repeats within repeats, such as (a+)+ or .*.*")

        # hookify's guide doubles the backslashes in double quotes, and its code does not undo that: take both.
        readings = {pattern.text}
        if pattern.written.startswith('"') and re.fullmatch(r'(?:[^\\]|\\[\\"])*+', pattern.text):
            readings.add(re.sub(r"\\(.)", r"\1", pattern.text))
        usable, errors = [], []
        for reading in sorted(readings):
            try:
                usable.append(python_regex(reading, report))
            except RuleError as error:
                errors.append(error)
        if not usable:
            self.report(pattern, errors[0].kind, errors[0].message, errors[0].fix)
            return None
        return replace(usable[0], search=lambda text: any(matcher(text) for matcher in usable))
