"""What the observer has to say, and what became of it."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

TO_AGENT = "The observer, which checks your work for the person, found this:"

Tag = Literal["Heads up", "You should know"]


@dataclass
class Note:
    text: str
    tag: Tag = "You should know"
    title: str = ""
    detail: str = ""
    topic: str = ""
    source: str = "model"
    """Or the tripwire's name."""
    step: int = 0
    time: float = 0
    id: str = field(default_factory=lambda: secrets.token_hex(3))
    open: bool = True
    """It is in the band, or next in line for it."""
    passed: int = 0
    """Prompts that the person has typed while it was open."""
    answer: str = ""
    """What the person last did with it."""
    explanations: dict[str, str] = field(default_factory=dict)
    """By the style that was asked for, newest last."""
    page: str = ""
    """The address of its learning page."""

    @property
    def line(self) -> str:
        return f"✦ {self.tag}  {self.text}"

    @property
    def for_agent(self) -> str:
        return f"{TO_AGENT} {self.text} Put it right, or tell the person why it is right as it is."

    @property
    def subject(self) -> str:
        """What "Know this already" puts on the list."""
        return self.topic or self.text

    @property
    def explanation(self) -> str:
        return next(reversed(self.explanations.values()), self.detail)
