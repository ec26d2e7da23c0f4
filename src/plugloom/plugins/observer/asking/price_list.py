"""Print a model's rates as JSON. It runs as a process of its own: genai-prices would add 80 MB to the host for good."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def rates(model: str, url: str) -> dict[str, Any] | None:
    """For each kind of token, a list of [above this prompt size, dollars per million]."""
    from genai_prices import Usage, calc_price

    for name, address in ((model, url), *((name, None) for name in _names(model))):
        with suppress(LookupError):
            found = calc_price(Usage(), name, provider_api_url=address or None)
            kinds = ("input", "output", "cache_read", "cache_write")
            prices = {kind: getattr(found.model_price, f"{kind}_mtok", None) for kind in kinds}
            return {kind: _tiers(price) for kind, price in prices.items() if price is not None}
    return None


def _names(model: str) -> Iterator[str]:
    """Its name without a gateway's prefix. A release newer than the price list is priced as the one before it."""
    bare = model.rpartition("anthropic.")[2].rpartition("/")[2]
    yield from (model, bare)
    if release := re.match(r"([a-z-]+\d+[-.])(\d)(?!\d)(.*)", bare):
        yield from (f"{release[1]}{minor}{release[3]}" for minor in reversed(range(int(release[2]))))


def _tiers(price: Any) -> list[tuple[int, float]]:
    above = [(tier.start, float(tier.price)) for tier in getattr(price, "tiers", ())]
    return [(-1, float(getattr(price, "base", price))), *above]


if __name__ == "__main__":
    print(json.dumps(rates(*sys.argv[1:])))
