"""HTTP to a model server, with every fault put into words."""

import asyncio
import json
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2

from plugloom.adapters.common.providers import PLACEHOLDER_KEY
from plugloom.model.secrets import mask_secrets
from plugloom.model.text import one_line
from plugloom.providers import address
from plugloom.providers.errors import ProviderError

_LARGEST_REPLY = 16 * 2**20
_TOO_BUSY = (429, 529)
_PAUSES = (0.25, 0.5, 1.0)
"""Seconds before each further try, where the server names none."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    text: str
    headers: httpx2.Headers
    key: str | None = field(repr=False)

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @property
    def failed(self) -> bool:
        """Whether the server is out of credit, overrun or broken. That says nothing about the path."""
        return self.status in (402, 429) or (self.status >= 500 and self.status != 501)

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks for. It may give a number or a date."""
        said = self.headers.get("retry-after", "")
        with suppress(ValueError):
            return max(0.0, float(said))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(said).timestamp() - time.time())
        return None

    @property
    def complaint(self) -> str:
        """The server's own words for an error: one short line, safe to print."""
        said = self.json
        while isinstance(said, dict):
            said = said.get("error") or said.get("message") or said.get("detail")
        if not said and not self.text.lstrip().startswith("<"):
            said = self.text
        said = str(said or "")
        if self.key:  # some servers quote the key that they refuse
            said = said.replace(self.key, "***")
        words = one_line(mask_secrets(said[:2000]), 200)
        return f"HTTP {self.status}: {words}" if words else f"HTTP {self.status}"


class Wire:
    """Requests to one server. Redirects are not followed, so the key goes nowhere else."""

    def __init__(self, url: str, key: str | None, seconds: float) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise ProviderError("The key holds a line break or another odd character. Copy it again.", field="key")
        self.host = urlsplit(url).netloc
        self._key, self._seconds = key, seconds
        sent = key or PLACEHOLDER_KEY
        secure = url.startswith("https:")  # plain HTTP has no use for the certificates, which are slow to load
        self._http = httpx2.AsyncClient(
            # Servers differ in which of the two they read.
            headers={"authorization": f"Bearer {sent}", "x-api-key": sent, "anthropic-version": "2023-06-01"},
            # Naming a transport leaves out the environment's proxy, which cannot reach our loopback.
            transport=httpx2.AsyncHTTPTransport(verify=secure) if address.is_loopback(url) else None,
            timeout=None,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def send(self, url: str, body: dict[str, Any] | None = None) -> Reply:
        """GET, or POST if there is a body."""
        method, content, headers = "GET", None, {}
        if body is not None:
            method, headers = "POST", {"content-type": "application/json"}
            content = json.dumps(body)  # ASCII, so that a lone surrogate cannot fail it
        try:
            async with (
                asyncio.timeout(self._seconds),
                self._http.stream(method, url, content=content, headers=headers) as response,
            ):
                received = bytearray()
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > _LARGEST_REPLY:
                        break
        except TimeoutError:
            raise ProviderError(f"{self.host} did not answer within {self._seconds:g} seconds.", "timeout") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError) as error:
            raise self._fault(error) from None
        return Reply(url, response.status_code, received.decode("utf-8-sig", "replace"), response.headers, self._key)

    async def send_patiently(self, url: str, body: dict[str, Any] | None = None) -> Reply:
        """As `send`, and again while the server is too busy, if the pause that it asks for fits in the time."""
        deadline = time.monotonic() + self._seconds
        reply = await self.send(url, body)
        for usual in _PAUSES:
            pause = reply.retry_after or usual
            if reply.status not in _TOO_BUSY or time.monotonic() + pause >= deadline:
                break
            await asyncio.sleep(pause)
            reply = await self.send(url, body)
        return reply

    def refusal(self, reply: Reply) -> ProviderError | None:
        """The error for a status that means the same on every path."""
        if reply.status in (401, 403):
            if self._key:
                return ProviderError(f"{self.host} says that the key is wrong ({reply.complaint}).", "key-wrong")
            return ProviderError(f"{self.host} needs a key, and none was given ({reply.complaint}).", "key-missing")
        if reply.status == 503:
            return ProviderError(f"{self.host} is still loading, or busy ({reply.complaint}). Try again.", "loading")
        if reply.status in (502, 504):
            message = f"{self.host} is a proxy, and nothing is listening behind it ({reply.complaint})."
            return ProviderError(message, "unreachable")
        return None

    def _fault(self, error: Exception) -> ProviderError:
        for cause in _causes(error):
            if isinstance(cause, ssl.SSLCertVerificationError):
                return ProviderError(
                    f"TLS fault: the certificate of {self.host} is not trusted ({cause.verify_message}). "
                    "For a private authority, name its certificate in SSL_CERT_FILE.",
                    "tls",
                )
            if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
                message = (
                    f"TLS fault: no handshake with {self.host} ({cause.reason}). If it is plain HTTP, use http://."
                )
                return ProviderError(message, "tls")
            if isinstance(cause, socket.gaierror):
                return ProviderError(f"The host name in {self.host} is not known. Check its spelling.", "unreachable")
        if isinstance(error, httpx2.ProxyError):
            return ProviderError(f"The proxy in your environment did not connect to {self.host}.", "unreachable")
        if isinstance(error, httpx2.ConnectError):
            return ProviderError(f"Nothing is listening at {self.host}. Is the server started?", "unreachable")
        return ProviderError(
            f"{self.host} hung up without an HTTP answer: it is not a model server, or it expects TLS (https://).",
            "not-a-model-server",
        )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
