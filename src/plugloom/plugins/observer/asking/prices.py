"""What an answer cost, as an estimate from list prices."""

import asyncio
import json
import re
import subprocess
import sys
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from plugloom import Usage

from . import price_list

# On this machine, such a name is a proxy to a paid API. Any other is a model that runs here for nothing.
_NEVER_LOCAL = re.compile(r"claude|gemini|grok|gpt-(?!oss)\d", re.IGNORECASE)


async def estimate(usage: Usage | None, model: str, url: str = "", *, local: bool = False) -> float | None:
    """US dollars. None if the tokens or the price are unknown."""
    if local and not _NEVER_LOCAL.search(model):
        return 0
    if not (usage and usage.total and model):
        return None
    try:
        rates = await asyncio.to_thread(_rates, model, url)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    if rates is None:
        return None

    def rate(kind: str) -> float:
        tiers = rates.get(kind) or rates.get("input") or [(-1, 0)]
        return float([price for above, price in tiers if usage.total - usage.output > above][-1])

    return sum(count * rate(kind) for kind, count in asdict(usage).items()) / 1e6


@lru_cache(maxsize=64)
def _rates(model: str, url: str) -> Any:
    command = [sys.executable, "-P", price_list.__file__, model, url]
    return json.loads(
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60).stdout
    )
