"""The policy files: the person's and an administrator's. Each can only rule things out, so the strictest wins."""

import sys
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from plugloom.model.policy import Policy
from plugloom.model.text import one_line, suggest
from plugloom.paths import config_dir

SYSTEM_FOLDER = Path("/Library/Application Support/plugloom" if sys.platform == "darwin" else "/etc/plugloom")
"""No variable moves it: the person could otherwise step round their administrator by accident."""

_MAX_BYTES = 1 << 20


class _Declared(BaseModel):
    # A misspelt key must not pass for a permission.
    model_config = ConfigDict(extra="forbid", strict=True)

    hipaa: bool = False
    retention: Literal["standard", "limited", "zero"] = "standard"
    local_only: bool = False
    off: list[str] = []

    @field_validator("off")
    @classmethod
    def _as_cards_are_named(cls, names: list[str]) -> list[str]:
        return [spelling for name in names for spelling in (name, name.strip().lower())]


def files(others: Iterable[Path] = ()) -> list[Path]:
    """They need not exist. `others` are more config folders of the person's."""
    return [folder / "policy.toml" for folder in dict.fromkeys([config_dir(), *others, SYSTEM_FOLDER])]


def problems(others: Iterable[Path] = ()) -> list[str]:
    """A line on each file that cannot be read."""
    return [reason for path in files(others) if (reason := _read(path).off.get("*", "")).startswith(_unreadable(path))]


def unknown_cards(policy: Policy, cards: Collection[str]) -> list[str]:
    """A line on each name that switches nothing off, as a misspelt one does. Its card may yet be installed."""
    known = {"*", *map(str.lower, cards)}
    unknown = {name.strip().lower(): why for name, why in policy.off.items() if name.strip().lower() not in known}
    return [f"No card is named {name!r}. {why} {suggest(name, cards)}".strip() for name, why in unknown.items()]


def load(others: Iterable[Path] = ()) -> Policy:
    """All files together. Where both rule a thing out, the reason names the administrator's."""
    total = Policy()
    for policy in map(_read, files(others)):
        off = {**total.off, **policy.off}
        private, local_only = policy.private or total.private, policy.local_only or total.local_only
        total = Policy(off, private, local_only, policy.keeps_nothing or total.keeps_nothing)
    return total


def _read(path: Path) -> Policy:
    try:
        declared = _Declared.model_validate(tomllib.loads(_text(path)))
    except (OSError, ValueError, RecursionError) as error:
        reason = f"{_unreadable(path)}: {_fault(error)}"
        return Policy({"*": reason}, reason, reason, reason)
    private = local_only = keeps_nothing = None
    if declared.hipaa or declared.retention != "standard":
        concern = "HIPAA" if declared.hipaa else f"{declared.retention} data retention"
        private = f"The policy {path} declares {concern}, so the conversation is not sent out again."
    if declared.local_only:
        local_only = f"The policy {path} allows only providers on this machine."
    if declared.retention == "zero":
        keeps_nothing = f"The policy {path} declares zero data retention, so no file is copied."
    off = dict.fromkeys(declared.off, f"The policy {path} switches it off.")
    return Policy(off, private, local_only, keeps_nothing)


def _unreadable(path: Path) -> str:
    return f"The policy {path} cannot be read, so every card is off until it is fixed"


def _text(path: Path) -> str:
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    if not path.is_file():  # a dead link, a folder, or a pipe that would hang the host
        raise ValueError("it is not a file")
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError("it is over 1 MB")
    return path.read_text(encoding="utf-8-sig")


def _fault(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return one_line(getattr(error, "strerror", None) or str(error), 200)
    first = error.errors()[0]
    key = one_line(str(first["loc"][0]), 60)
    if first["type"] == "extra_forbidden":
        return f"there is no key {key!r}. {suggest(key, _Declared.model_fields)}"
    return f"{key}: {first['msg']}"
