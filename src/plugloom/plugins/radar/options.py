"""Radar's settings."""

from pydantic import BaseModel, Field

from plugloom import Color


class RadarOptions(BaseModel):
    rows: int = Field(default=4, ge=0, description="Rows in the band. 0 hides it.")
    keep: int = Field(default=30, ge=1, le=200, description="Subagents in the list. None that runs is dropped.")
    linger: float = Field(default=30, ge=0, description="Seconds for which a finished subagent stays in the band.")
    stalled_after: float = Field(default=120, gt=0, description="Seconds without activity that count as stalled.")
    looping_after: int = Field(default=4, ge=2, description="Repeats of one call and result that count as looping.")
    toasts: bool = Field(default=True, description="Show a toast when a subagent ends.")
    messages: int = Field(default=6, ge=1, le=50, description="Messages shown of an opened subagent.")
    message_length: int = Field(default=400, ge=10, le=1900, description="Characters shown of each message.")
    running_color: Color = Field(default="yellow", description="The colour of a running subagent.")
    trouble_color: Color = Field(default="magenta", description="The colour of a stalled, looping or waiting one.")
    done_color: Color = Field(default="green", description="The colour of a finished one.")
    failed_color: Color = Field(default="red", description="The colour of a failed, stopped or lost one.")
    running_icon: str = Field(default="●", max_length=4, description="The mark of a running subagent.")
    trouble_icon: str = Field(default="▲", max_length=4, description="The mark of a stalled, looping or waiting one.")
    done_icon: str = Field(default="✓", max_length=4, description="The mark of a finished one.")
    failed_icon: str = Field(default="✗", max_length=4, description="The mark of a failed, stopped or lost one.")
