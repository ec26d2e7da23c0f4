"""The schema of a drawn view, which `model/drawing.py` makes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from plugloom.model.views import Color

_LeftOutIfUnset = Field(exclude_if=lambda value: not value)


class Style(BaseModel):
    color: Annotated[Color | None, _LeftOutIfUnset] = None
    bold: Annotated[bool, _LeftOutIfUnset] = False
    dim: Annotated[bool, _LeftOutIfUnset] = False


class TextPart(Style):
    type: Literal["text"]
    text: str


class ElapsedPart(Style):
    type: Literal["elapsed"]
    since: float


class ButtonPart(BaseModel):
    type: Literal["button"]
    id: str
    label: str
    key: Annotated[str, _LeftOutIfUnset] = ""


class RowLine(BaseModel):
    type: Literal["row"]
    parts: list[Annotated[TextPart | ElapsedPart | ButtonPart, Field(discriminator="type")]]


class TableLine(BaseModel):
    type: Literal["table"]
    header: list[str]
    rows: list[list[str]]


class Drawing(BaseModel, from_attributes=True):
    lines: list[Annotated[TextPart | RowLine | TableLine, Field(discriminator="type")]]
    more: int
    """How many lines were left out at its end."""
