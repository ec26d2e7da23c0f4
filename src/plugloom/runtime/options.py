"""An arrow's options, from what a person types or a form sends."""

import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from plugloom.model.errors import Refused
from plugloom.model.events import EVENTS, Event
from plugloom.model.text import suggest

from .card import Card

Json = dict[str, Any]

_SWITCH = TypeAdapter(bool)
_PLAIN_WORDS = {
    "missing": "it needs a value",
    "int_parsing": "it must be a whole number",
    "int_from_float": "it must be a whole number",
    "int_type": "it must be a whole number",
    "float_parsing": "it must be a number",
    "float_type": "it must be a number",
    "bool_parsing": "it must be on or off",
    "dict_type": 'it must be a JSON object, such as {"name": 1}',
    "list_type": "it must be a list",
}
_EVENTS = {event.handler.replace("_", ""): event for event in EVENTS}
_EVENTS_SCHEMA = {
    "title": "Events",
    "description": "Only these events reach the plugin. Leave it empty for all.",
    "type": "array",
    "items": {"type": "string", "enum": [event.handler for event in EVENTS]},
    "default": [],
}


def schema(card: Card) -> Json:
    """The JSON schema of a card's options, with the `events` that every arrow takes."""
    own = card.options.model_json_schema()
    return own | {"properties": own.get("properties", {}) | {"events": _EVENTS_SCHEMA}}


def settle(card: Card, given: Mapping[str, Any], *, cwd: str = "", earlier: Mapping[str, Any] | None = None) -> Json:
    """Options to store: `given` on top of `earlier`, checked, with paths made absolute. An empty value unsets."""
    whole = schema(card)
    options = dict(earlier or {})
    for typed, value in given.items():
        name = typed if typed in whole["properties"] else typed.replace("-", "_")
        if name not in whole["properties"]:
            raise Refused(f"{card.name} has no option {typed!r}. {suggest(typed, whole['properties'])}")
        options.pop(name, None)
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        forms = alternatives(whole["properties"][name], whole)
        options[name] = _shaped(value, forms, cwd)
        if _is_no_number(options[name], forms):
            raise Refused(f"{card.name}: {name}: it must be a number", field=name)
    _, events = parse(card, options)
    if events:
        taken = [event.handler for event in EVENTS if hasattr(card.plugin, event.handler)]
        if taken and not any(event.handler in taken for event in events):
            raise Refused(f"events: {card.name} would get none that it takes. It takes {', '.join(taken)}.")
        options["events"] = [event.handler for event in EVENTS if event in events]
    return options


def parse(card: Card, options: Mapping[str, Any]) -> tuple[BaseModel, frozenset[type[Event]]]:
    """The plugin's own options, and the events that the arrow is limited to."""
    try:
        model = card.options.model_validate({name: value for name, value in options.items() if name != "events"})
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'options'}: {_in_plain_words(fault)}" for fault in error.errors()
        )
        field = next((str(fault["loc"][0]) for fault in error.errors() if fault["loc"]), None)
        raise Refused(f"{card.name}: {'; '.join(faults)}", field=field) from None
    names = options.get("events", ())
    return model, frozenset(map(_event, names if isinstance(names, list | tuple) else [names]))


def _in_plain_words(fault: ErrorDetails) -> str:
    said = fault["msg"].removeprefix("Value error, ").replace("Input should be", "it must be")
    return _PLAIN_WORDS.get(fault["type"], said)


def _is_no_number(value: Any, forms: list[Json]) -> bool:
    """Where only a number will do, pydantic would also take `true`, `nan` and `1e999`."""
    if isinstance(value, list | dict):
        inner = [form.get("items", form.get("additionalProperties")) for form in forms]
        items = value.values() if isinstance(value, dict) else value
        return any(_is_no_number(item, [form for form in inner if isinstance(form, dict)]) for item in items)
    kinds = {form.get("type") for form in forms} - {"null"}
    if not kinds or not kinds <= {"integer", "number"}:
        return False
    with suppress(TypeError, ValueError, OverflowError):
        return isinstance(value, bool) or not math.isfinite(float(value))
    return False


def _event(name: object) -> type[Event]:
    key = str(name).lower().replace("_", "").replace("-", "")
    if key not in _EVENTS:
        raise Refused(f"events: there is no event {name!r}. {suggest(str(name), (e.handler for e in EVENTS))}")
    return _EVENTS[key]


def alternatives(field: Json, whole: Json) -> list[Json]:
    """The alternatives that a field's schema allows."""
    if "$ref" in field:
        return [whole["$defs"][field["$ref"].rpartition("/")[2]]]
    return [form for inner in field["anyOf"] for form in alternatives(inner, whole)] if "anyOf" in field else [field]


def _shaped(value: Any, forms: list[Json], cwd: str) -> Any:
    """A typed value in the shape that its field takes. Pydantic converts numbers and switches by itself."""
    kinds = {form.get("type") for form in forms}
    if isinstance(value, str) and "string" not in kinds:
        if kinds & {"array", "object", None}:
            with suppress(ValueError, RecursionError):
                if isinstance(decoded := json.loads(value), list | dict):
                    return _shaped(decoded, forms, cwd)
        if "array" in kinds and not value.lstrip().startswith(("[", "{")):
            return _shaped([item.strip() for item in value.split(",") if item.strip()], forms, cwd)
        with suppress(ValueError):
            if kinds <= {"boolean", "null"}:
                return _SWITCH.validate_python(value)  # `on` and `yes` too, and stored as a form reads it
            return json.loads(value.lower()) if kinds & {"boolean", "integer", "number"} else value
    if isinstance(value, list):
        items = [form["items"] for form in forms if isinstance(form.get("items"), dict)]
        return [_shaped(item, items, cwd) if isinstance(item, str) else item for item in value]
    if isinstance(value, str) and any(form.get("format", "").endswith("path") for form in forms):
        return os.path.normpath(os.path.join(cwd, os.path.expanduser(value)))
    return value
