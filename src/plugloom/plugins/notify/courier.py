"""A program that hands one message to Apprise. It reads `{urls, title, body}`, and prints what has failed.

It is a process of its own, so that the host neither holds Apprise in memory nor logs a URL. Without a `body`, it only
checks the URLs.
"""

import json
import logging
import re
import sys
from collections.abc import Iterator

import apprise

_STATUS = re.compile(r"error=(\d{3})\b")


class _Complaints(logging.Handler):
    """Apprise says why a delivery has failed only in its log. Those lines may quote the URL, so none is passed on."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if status := _STATUS.search(message):
            self.cause = f"answered with status {status[1]}"
        elif "connection error" in message.lower():
            self.cause = "could not be reached"


def failures(urls: str, title: str, body: str) -> Iterator[str]:
    complaints = _Complaints()
    logging.getLogger("apprise").addHandler(complaints)
    for number, url in enumerate(urls.split(), 1):
        service = apprise.Apprise.instantiate(url)
        if service is None:
            yield f"URL {number} is not one that Apprise can use."
            continue
        complaints.cause = "did not take the message"
        if body and not apprise.Apprise(service).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
            yield f"URL {number} ({service.service_name}) {complaints.cause}."


if __name__ == "__main__":
    print(*failures(**json.load(sys.stdin)))
