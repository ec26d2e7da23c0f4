"""Our JSON format, from text to rules and placed problems."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from textwrap import indent
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from plugloom import strict_json

from ..memory import History
from ..problems import Place, Problem, RuleError, quote, spell
from ..rule import Rule
from ..ruleset import MOST_RULES, RuleSet
from ..samples import Sample
from . import builder
from .jsonc import Document
from .schema import KEYS, Examples, RuleShape

EMPTY = '{\n  "rules": []\n}\n'
_EXPECTED = {
    "model_type": ("this must be an object", "Write its keys between braces."),
    "dict_type": ("this must be an object", "Write its keys between braces."),
    "list_type": ("this must be a list", "Put it in [ ]."),
    "string_type": ("this must be text", "Put it in double quotes."),
    "int_type": ("this must be a whole number", "Write one such as 3, with no quotes."),
    "bool_type": ("this must be true or false", "Write it with no quotes."),
    "greater_than_equal": ("the number is too small", "Write {ge} or more."),
    "less_than_equal": ("the number is too large", "Write {le} or less."),
    "too_short": ("the list is empty", "Add an item, or remove the key."),
    "recursion_loop": ("this is nested too deeply", "Flatten it."),
}
_TEXT_EXAMPLES = {"prompt": "prompt", "turn_end": "answer"}


def load(text: str, source: str, *, run_examples: bool = False) -> RuleSet:
    loader = _Loader(Document(text), source, run_examples)
    rules = list(loader.rules())
    return RuleSet(rules, sorted(loader.problems, key=lambda problem: (problem.line, problem.column)))


class _Loader:
    def __init__(self, document: Document, source: str, run_examples: bool) -> None:
        self.document, self.source, self.run_examples = document, source, run_examples
        self.problems: list[Problem] = []
        self.names: list[str] = []

    def rules(self) -> Iterator[Rule]:
        try:
            entries = self._entries(self.document.parse())
        except RuleError as error:
            line, column = self.document.position(error.offset or 0)
            self.problems.append(Problem(error.kind, error.message, error.fix, self.source, line, column))
            return
        self.names = [_name(number, entry) for number, entry in enumerate(entries)]
        for number, entry in enumerate(entries):
            if rule := self._rule(entry, ("rules", number), self.names[number]):
                yield rule
        for place in self.document.repeated_keys():
            self._report(place, RuleError("Warning", "this key is given twice, and the last one counts", "Remove one."))

    def _entries(self, top: Any) -> list[Any]:
        entries = top.get("rules") if isinstance(top, dict) else None
        if top == {}:
            return []
        if not isinstance(entries, list):
            raise RuleError("Load", 'there is no list of "rules"', 'The file holds one object: {"rules": [...]}.')
        if len(entries) > MOST_RULES:
            raise RuleError("Load", f"a file holds at most {MOST_RULES:,} rules", "Split it.")
        for key in top.keys() - {"rules", "$schema", "description"}:
            self._report((key,), RuleError("Warning", f"unknown key {quote(key)} is ignored", "Remove it."))
        return entries

    def _rule(self, entry: Any, place: Place, name: str) -> Rule | None:
        shape = self._shape(entry, place)
        if shape is None:
            return None
        faults = list(builder.faults(shape, entry))
        for inside, fault in faults:
            self._report((*place, *inside), fault)
        if any(fault.kind != "Warning" for _, fault in faults):
            return None
        rule = builder.build(shape, entry, name)
        if shape.examples and self.run_examples:
            self._run(shape.examples, rule, (*place, "examples"))
        return rule if shape.enabled else None

    def _shape(self, entry: Any, place: Place) -> RuleShape | None:
        try:
            return RuleShape.model_validate(entry)
        except ValidationError as failure:
            errors = failure.errors()
        unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
        if not unknown:
            for error in errors:
                self._report((*place, *error["loc"]), _fault(error))
            return None
        for *path, key in unknown:
            near = get_close_matches(str(key)[:100].lower(), [known for known in KEYS if known != key], n=1)
            fix = f"Did you mean {near[0]!r}?" if near else "Remove it, or move it to where it belongs."
            self._report((*place, *path, key), RuleError("Warning", f"unknown key {quote(str(key))} is ignored", fix))
            holder = entry
            for step in path:
                holder = holder[step]
            del holder[key]
        return self._shape(entry, place)

    def _run(self, examples: Examples, rule: Rule, place: Place) -> None:
        alone = RuleSet([rule])
        for key, samples in examples:
            for number, sample in enumerate(samples):
                miss = _sample(sample, rule).verdicts(alone, History())[rule]
                if bool(miss) == (key == "match"):
                    message = f"this should match, but {miss}" if miss else "this should not match, but does"
                    self._report((*place, key, number), RuleError("Example", message, "Mend the rule or the example."))

    def _report(self, place: Place, fault: RuleError) -> None:
        place, span = self.document.nearest(place)
        start, end = span.key if "key" in fault.message else span.start, span.end
        if fault.offset is not None:
            start = self.document.inside(span, fault.offset)
        in_rule = len(place) > 1 and place[0] == "rules" and isinstance(place[1], int)
        name = self.names[int(place[1])] if in_rule and int(place[1]) < len(self.names) else ""
        where = (*self.document.position(start), *self.document.position(end))
        self.problems.append(Problem(fault.kind, fault.message, fault.fix, self.source, *where, name, spell(place)))


def _name(number: int, entry: Any) -> str:
    given = entry if isinstance(entry, dict) else {}
    if isinstance(given.get("name"), str) and given["name"]:
        return str(given["name"])
    about = next((given[key] for key in ("tool", "runs", "when") if isinstance(given.get(key), str)), None)
    return f"rule-{number}-{about}" if about else f"rule-{number}"


def _sample(example: Sample | str, rule: Rule) -> Sample:
    if isinstance(example, Sample):
        return example
    key = _TEXT_EXAMPLES.get(rule.when)
    return Sample.model_construct(**({key: example} if key else {"tool": "Bash", "args": {"command": example}}))


def _fault(error: ErrorDetails) -> RuleError:
    context = error.get("ctx", {})
    if isinstance(cause := context.get("error"), RuleError):
        return cause
    if error["type"] == "missing":
        return RuleError("Load", f"{json.dumps(error['loc'][-1])} is missing", "Add it.")
    message, fix = _EXPECTED.get(error["type"], (str(cause or error["msg"]), "Correct it."))
    return RuleError("Load", message, fix.format(**context))


def append(text: str, rules: list[dict[str, Any]]) -> str:
    """The text of a file that loads, with more rules at the end of its list. Its comments and layout stay."""
    document = Document(text)
    if "rules" not in (members := document.parse()):
        start = document.spans[()].start + 1
        comma = "," if members else ""
        return append(f'{text[:start]}\n  "rules": []{comma}{text[start:]}', rules)
    close = document.spans["rules",].end - 1
    last = len(document.plain[:close].rstrip())
    has_comma = strict_json(text[:close])[last:].strip()
    comma = "" if has_comma or text[last - 1] == "[" else ","
    added = indent(",\n".join(json.dumps(rule, indent=2, ensure_ascii=False) for rule in rules), "    ")
    added = f"\n{added}\n  ".replace("\n", "\r\n" if "\r\n" in text else "\n")
    return f"{text[:last]}{comma}{text[last:close].rstrip()}{added}{text[close:]}"
