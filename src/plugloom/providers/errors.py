"""The one error of this package."""

from typing import Literal

from plugloom.model.errors import Refused

Cause = Literal[
    "bad-input",
    "unknown",
    "exists",
    "mismatch",
    "unreachable",
    "timeout",
    "tls",
    "key-missing",
    "key-wrong",
    "no-keyring",
    "loading",
    "no-models",
    "not-a-model-server",
    "refused",
]


class ProviderError(Refused):
    """A failure in words for the person, which never hold a key, and its `cause` for code."""

    def __init__(self, message: str, cause: Cause = "bad-input") -> None:
        super().__init__(message)
        self.cause = cause

    def summary(self) -> dict[str, object]:
        return {"cause": self.cause, "message": str(self)}
