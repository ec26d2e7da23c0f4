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


# The part of a provider that each cause is usually mended in.
_FIELDS: dict[Cause, str] = {
    "exists": "name",
    "unreachable": "url",
    "timeout": "url",
    "tls": "url",
    "not-a-model-server": "url",
    "key-missing": "key",
    "key-wrong": "key",
    "no-keyring": "key",
    "no-models": "models",
}


class ProviderError(Refused):
    """A failure in words for the person, and its `cause` for code.

    The words never hold a key. They name no flag either, since the canvas shows them too.
    """

    def __init__(self, message: str, cause: Cause = "bad-input", *, field: str | None = None) -> None:
        super().__init__(message, field=field or _FIELDS.get(cause))
        self.cause = cause

    def summary(self) -> dict[str, object]:
        return {"cause": self.cause, "message": str(self)}
