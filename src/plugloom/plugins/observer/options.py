"""The observer's settings."""

from pydantic import BaseModel, Field, field_validator


class ObserverOptions(BaseModel, allow_inf_nan=False):
    looks: bool = Field(default=True, description="Have a model look on. Without it only the tripwires work.")
    tripwires: bool = Field(default=True, description="Notice skipped tests, bypassed checks and false claims.")
    every: int = Field(default=6, ge=1, description="Look at every so many steps of a turn.")
    at_end: bool = Field(default=True, description="Also look when a turn ends with changes that no look has seen.")
    send_back: bool = Field(default=False, description="Send the agent back to work, once, after a false claim.")
    provider: str = Field(default="", description="Ask this provider, and not a fork of the conversation.")
    model: str = Field(default="", description="The provider's model. It may be left out if there is only one.")
    budget: float | None = Field(default=None, ge=0, description="Estimated US dollars a day, over all agents.")
    token_budget: int | None = Field(default=None, ge=0, description="Tokens a day, over all agents.")
    offscreen: bool = Field(default=False, description="Look even if only the canvas and `top` can show a note.")
    timeout: float = Field(default=90, gt=0, description="Seconds to wait for the model.")
    context: int = Field(default=32_000, ge=2000, description="The most tokens that a provider's model is given.")
    answer_tokens: int | None = Field(
        default=None,
        ge=50,
        description="The most tokens that a provider's model may write. Unset, 2000 or a sixth of a small context.",
    )
    backoff_after: int = Field(default=2, ge=0, description="Notes that may be typed past before looks are skipped.")
    backoff_max: int = Field(default=16, ge=0, description="The most looks skipped in a row.")
    remember: int = Field(default=50, ge=1, le=500, description="Shown notes that are not repeated.")
    fold_after: int = Field(default=2, ge=1, description="Prompts after which an unanswered note folds.")
    follow_up: float = Field(default=20, gt=0, description="Seconds for which an explanation keeps the band.")
    note_words: int = Field(default=20, ge=5, le=50, description="About how many words a note has.")
    detail_words: int = Field(default=120, ge=10, le=250, description="The most words that come with a note.")
    explain_words: int = Field(default=100, ge=10, le=250, description='The most words for "Learn more".')

    @field_validator("budget", mode="before")
    @classmethod
    def _without_sign(cls, given: object) -> object:
        return given.removeprefix("$") if isinstance(given, str) else given
