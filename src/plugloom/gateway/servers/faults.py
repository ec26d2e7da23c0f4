"""Failures that more than one part has to recognise."""

from plugloom.model.errors import Refused


class Lost(Refused):
    """The request may or may not have been carried out."""


class Expired(Refused):
    """The server turned the request away with its session, so it is safe to send again."""


def wants_sign_in(name: str) -> str:
    return f"It wants you to sign in. Run `plugloom mcp login {name}`, or give it a token in a header."
