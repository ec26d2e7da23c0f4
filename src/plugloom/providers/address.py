"""From an address as people type or paste it to the base URLs that it may mean."""

import ipaddress
import re
import unicodedata
from urllib.parse import urlsplit

from plugloom.providers.errors import ProviderError

_EXAMPLE = "An address looks like localhost:1234 or https://models.example.com/v1."
_ENDPOINT = re.compile(
    r"/(chat/completions|completions|responses|messages|models|embeddings|api/(tags|chat|generate|v0(/.*)?))$",
    re.IGNORECASE,
)
_LISTEN_ALL = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # servers print these at start-up
_HOME_NETWORK = (".local", ".lan", ".internal", ".home.arpa", ".localhost")


def candidates(typed: str) -> list[str]:
    """The base URLs to try, likeliest first. All are on the one host and port that was typed."""
    origin, path = _split(typed)
    path = _ENDPOINT.sub("", re.sub(r"/+", "/", path).rstrip("/"))
    if path.lower().endswith("/v1"):
        paths = [re.sub(r"(/v1)+$", "/v1", path, flags=re.IGNORECASE)]
    elif re.search(r"/v\d", path):
        paths = [path, f"{path}/v1"]
    else:
        paths = [f"{path}/v1", path]
    # Last, the usual place: the path may be a page of the server's web interface.
    return [origin + path for path in dict.fromkeys([*paths, "/v1"])]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    ip = _ip(host)
    return ip.is_loopback if ip else host == "localhost"


def _split(typed: str) -> tuple[str, str]:
    """The origin and the path. No error quotes the input, which may hold a key."""
    text = "".join(c for c in unicodedata.normalize("NFKC", typed) if unicodedata.category(c) != "Cf")
    text = text.strip().lstrip("\"'`<(“‘").rstrip("\"'`>)”’.,;").strip()
    text = re.sub(r"^(https?)(:/*|//+)(?=[^/])", r"\1://", text, flags=re.IGNORECASE)
    text = re.sub(r"^:?(\d+)(?=/|$)", r"localhost:\1", text)
    try:
        url = urlsplit(text if re.match(r"\w+://", text) else f"//{text.removeprefix('//')}")
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except ValueError:
        raise ProviderError(f"The address has a bad host or port. {_EXAMPLE}", field="url") from None
    if url.scheme not in ("", "http", "https"):
        raise ProviderError(f"Only http and https addresses work. {_EXAMPLE}", field="url")
    if url.username or url.password:
        raise ProviderError("Leave the user and password out of the address. A key is given separately.", field="url")
    if port == 0 or not re.fullmatch(r"[\w.:%-]+", host) or re.search(r"[\s\x00-\x1f\x7f]", text):
        raise ProviderError(f"That is not an address. {_EXAMPLE}", field="url")
    host = _LISTEN_ALL.get(host, host)
    scheme = url.scheme or _likely_scheme(host, port)
    if ":" in host:
        host = f"[{host}]"
    if port:
        host += f":{port}"
    return f"{scheme}://{host}", url.path


def _likely_scheme(host: str, port: int | None) -> str:
    if port:
        return "https" if port in (443, 8443) else "http"
    nearby = _ip(host) or "." not in host or host.endswith(_HOME_NETWORK)
    return "http" if nearby else "https"


def _ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
