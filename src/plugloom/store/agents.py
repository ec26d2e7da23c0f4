"""An agent as it is stored: its declared facts, and the text that waits for its model."""

from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import TypeAdapter

from plugloom.model.facts import Facts
from plugloom.model.secrets import mask_secrets
from plugloom.runtime.agent import Agent
from plugloom.runtime.services import Pending

_FACTS = TypeAdapter(Facts)
_PENDING = TypeAdapter(list[Pending])
# These hold the conversation's text, or may hold secrets or a whole file.
_NOT_STORED: Any = {
    **dict.fromkeys(("env", "typing", "task", "last_words", "inbox"), True),
    "subagents": {"__all__": {"call", "result"}},
}


def encode(facts: Facts, pending: Sequence[Pending]) -> bytes:
    row = _FACTS.dump_python(facts, exclude=_NOT_STORED)
    row["subagents"] = [_masked(sub, "description", "reason") for sub in row["subagents"].values()]
    row["pending"] = [_masked(text, "text", "reason") for text in _PENDING.dump_python(list(pending))]
    return orjson.dumps(row, default=str)


def decode(stored: bytes) -> Agent:
    """Raises ValueError on a row that holds no agent. What the schema does not declare is left out."""
    row = orjson.loads(stored)
    facts = _FACTS.validate_python(row | {"subagents": {sub["id"]: sub for sub in row["subagents"]}})
    fields = {name: getattr(facts, name) for name in Facts.__dataclass_fields__}
    return Agent(**fields, pending=_PENDING.validate_python(row["pending"]))


def _masked(row: dict[str, Any], *names: str) -> dict[str, Any]:
    return row | {name: mask_secrets(row[name].encode(errors="replace").decode()) for name in names}
