"""Who changes the board. The journal names the actor of every change."""

from typing import Literal

Actor = Literal["command line", "canvas", "top", "default", "project", "conversation", "expiry", "plugin", "agent"]
