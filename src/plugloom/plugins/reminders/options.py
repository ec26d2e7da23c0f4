"""The settings of a Reminders arrow."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from . import files
from .formats.jsonc import Document
from .formats.schema import RuleShape
from .problems import quote, suggest
from .ruleset import RuleSet


def inline(rules: list[Any]) -> RuleSet:
    return files.compiled(json.dumps({"rules": rules}), "rules")


def _checked_rules(given: Any) -> Any:
    """Takes a list of rules, one rule, or what a file would hold."""
    given = Document(given).parse() if isinstance(given, str) else given
    rules = given.get("rules", [given]) if isinstance(given, dict) else given
    if errors := inline(rules).errors:
        raise ValueError(" ".join(error.what for error in errors[:10]))
    return rules


def _known_pack(name: str) -> str:
    if name not in files.PACKS:
        raise ValueError(f"there is no pack {quote(name)}. {suggest(name, files.PACKS)}")
    return name


Pack = Annotated[str, AfterValidator(_known_pack), Field(json_schema_extra={"enum": list(files.PACKS)})]


class Options(BaseModel):
    file: Path | None = Field(None, description="A rules file of this arrow's own.")
    rules: Annotated[list[Any], BeforeValidator(_checked_rules, list[RuleShape])] = Field(
        [], description="Rules of this arrow's own, as in a file."
    )
    packs: list[Pack] = Field([], description="Starter packs to use.")
    inherit: bool = Field(
        True, json_schema_extra={"person_only": True}, description="Also use your default rules and the project's."
    )
    system_prompt: bool = Field(
        False,
        description="Put system and suffix_system messages into the system prompt itself. "
        "Each change forfeits the prompt cache.",
    )
    hookify: Literal["auto", "on", "off"] = Field(
        "auto",
        json_schema_extra={"person_only": True},
        description="Read the project's hookify rules. With auto, only when hookify itself is not active.",
    )
