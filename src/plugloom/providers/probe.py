"""The connection test: which APIs and models a server has, found without making it load a model."""

import asyncio
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from plugloom.providers import address, models
from plugloom.providers.errors import ProviderError
from plugloom.providers.provider import PATHS, Found
from plugloom.providers.wire import Reply, Wire

SECONDS = 5.0
# No server has this path. How it is answered shows what "no such endpoint" looks like there.
_CONTROL = "/plugloom-control"
_NAMES_A_FIELD = re.compile(r"\b(model|messages?|input|max_tokens|choices)\b", re.IGNORECASE)


async def probe(typed: str, key: str | None = None, unlisted: Sequence[str] = ()) -> Found:
    """Test the server at an address as typed. Raises a `ProviderError` that names the cause."""
    bases = address.candidates(typed)
    async with Wire(bases[0], key, SECONDS) as wire:
        try:
            async with asyncio.timeout(SECONDS):
                return await _first_that_serves(wire, bases, list(unlisted))
        except TimeoutError:
            hint = " If it does not speak TLS, use http://." if bases[0].startswith("https") else ""
            raise ProviderError(f"{wire.host} did not answer within {SECONDS:g} seconds.{hint}", "timeout") from None


async def _first_that_serves(wire: Wire, bases: list[str], unlisted: list[str]) -> Found:
    listings = []
    for base in bases:
        listings.append(listing := await wire.send_patiently(f"{base}/models"))
        if found := await _examine(wire, base, listing, unlisted):
            return found
    first = listings[0]
    if target := first.headers.get("location"):
        message = f"{wire.host} redirects to {target.partition('?')[0]!r}. If the model server is there, use that."
    elif first.status == 400 and "https" in first.text.lower():
        raise ProviderError(f"TLS fault: {wire.host} expects TLS. Use https://.", "tls")
    elif first.failed:
        raise ProviderError(f"{wire.host} answers with an error ({first.complaint}).", "refused")
    else:
        message = f"{wire.host} answers, but is not a model server: it has no chat, Responses or Messages endpoint."
    raise ProviderError(message, "not-a-model-server")


async def _examine(wire: Wire, base: str, listing: Reply, unlisted: list[str]) -> Found | None:
    # A key may be good for turns but not for the list, so a 403 here is judged by the endpoints.
    if listing.status != 403 and (refusal := wire.refusal(listing)):
        raise refusal
    # Anthropic's clients add `/v1` themselves, so Messages is of no use at any other base.
    paths = {api: path for api, path in PATHS.items() if api != "messages" or base.endswith("/v1")}
    outcomes = await asyncio.gather(
        *(wire.send(base + path, {}) for path in (_CONTROL, *paths.values())), return_exceptions=True
    )
    control, *answers = (_reply_or_none(outcome) for outcome in outcomes)
    replies = {api: reply for api, reply in zip(paths, answers, strict=True) if reply}
    listed = await models.read_list(wire, listing)
    apis = [api for api, reply in replies.items() if _is_endpoint(reply, control)]
    if not apis:
        # The list proves nothing about the key: llama.cpp shows it to anyone.
        for reply in replies.values():
            if (listed is not None or reply.json is not None) and (refusal := wire.refusal(reply)):
                raise refusal
            if listed is not None and reply.failed:
                raise ProviderError(f"{wire.host} answers with an error ({reply.complaint}).", "refused")
        return None
    if found := models.with_unlisted(listed or [], unlisted):
        return Found(url=base, apis=apis, models=found)
    if listing.failed:
        raise ProviderError(f"{wire.host} does not list its models ({listing.complaint}).", "refused")
    advice = "Load or download one." if listed is not None else "It keeps no list: name its models yourself."
    raise ProviderError(f"{wire.host} is a model server, but shows no models. {advice}", "no-models")


def _reply_or_none(outcome: Reply | BaseException) -> Reply | None:
    """Some servers hang up on a path that they lack."""
    if isinstance(outcome, Reply):
        return outcome
    if isinstance(outcome, ProviderError) and outcome.cause == "not-a-model-server":
        return None
    raise outcome


def _is_endpoint(reply: Reply, control: Reply | None) -> bool:
    """Whether an empty request was judged on its content, which only a real endpoint does."""
    if control and (reply.status, _gist(reply)) == (control.status, _gist(control)):
        return False
    if reply.status in (400, 402, 422, 429) and not (control and control.status == reply.status):
        return True
    names_a_field = reply.json is not None and _NAMES_A_FIELD.search(_gist(reply).replace('"message":', ""))
    return reply.status in (200, 400, 404, 422, 500) and bool(names_a_field)


def _gist(reply: Reply) -> str:
    """The body without what differs between any two replies: the echoed path, ids and times."""
    endpoint = next(path for path in (_CONTROL, *PATHS.values()) if urlsplit(reply.url).path.endswith(path))
    return re.sub(r"[\w-]*\d[\w-]*", "", reply.text[:2000].replace("\\/", "/").replace(endpoint, ""))
