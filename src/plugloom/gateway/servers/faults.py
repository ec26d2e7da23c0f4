"""Failed requests after which a server has to be connected again."""

from plugloom.model.errors import Refused


class Lost(Refused):
    """The request may or may not have been carried out."""


class Expired(Refused):
    """The server turned the request away with its session, so it is safe to send again."""
