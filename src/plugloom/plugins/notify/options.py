"""The settings of a Notify arrow."""

from importlib.util import find_spec
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from plugloom import is_secret_name, seconds_in

Kind = Literal["permission", "question", "plan", "turn", "trust", "note", "change"]


class Options(BaseModel):
    after: str = Field("30s", description="How long an item waits before you are told: 30s, 5m or 0.")
    to: str = Field(
        "",
        json_schema_extra={"secret": True},
        description="Apprise URLs, with spaces between them, or env:NAME for a variable that holds them. "
        "They are kept as a secret.",
    )
    desktop: bool | None = Field(
        None, description="Show a notification on this machine's desktop. By default it does, unless there are URLs."
    )
    detail: bool = Field(
        False,
        json_schema_extra={"person_only": True},
        description="Also send the item's first line, such as the command, with secrets masked.",
    )
    kinds: list[Kind] = Field([], description="Only these kinds of item. Leave it empty for all.")

    @property
    def seconds(self) -> float:
        return _seconds(self.after)

    @property
    def on_desktop(self) -> bool:
        return not self.to if self.desktop is None else self.desktop

    @field_validator("after", mode="before")
    @classmethod
    def _readable(cls, span: object) -> str:
        _seconds(str(span))
        return str(span)

    @field_validator("to")
    @classmethod
    def _deliverable(cls, to: str) -> str:
        if "://" not in to and not is_secret_name(to):
            raise ValueError("it must be an Apprise URL, such as ntfys://ntfy.sh/TOPIC, or env:NAME")
        if find_spec("apprise") is None:
            raise ValueError("it needs the `notify` extra: install plugloom[notify], then run `plugloom stop`")
        return to


def _seconds(span: str) -> float:
    number = span.strip().removesuffix("s")
    return float(number) if number.isdecimal() else seconds_in(span)
