"""All of an arrow's rules. Loading them, and matching long texts, happens off the host's thread."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .matching.facts import Facts
from .rule import Rule
from .ruleset import RuleSet
from .sources import Source

PATIENCE = 0.7
"""Seconds for loading, and again for matching. Together they fit a handler's deadline."""
_LONG_TEXT = 20_000
_MANY_STEPS = 2_000_000
# One thread loads, so that when a file is saved the first agent compiles it and the others find that done.
_loader = ThreadPoolExecutor(1, "rules-loading")
_matchers = ThreadPoolExecutor(4, "rules-matching")


class Found(NamedTuple):
    rules: Sequence[Rule] = ()
    watches: Sequence[Rule] = ()
    cut_off: bool = False


NOTHING = Found()


class Rulebook:
    def __init__(self, load: Callable[[], list[Source]], on_change: Callable[[], None]) -> None:
        self._load, self._on_change = load, on_change
        self._quick_size = _LONG_TEXT
        self.loading: asyncio.Future[list[Source]] | None = None
        self.sources: list[Source] = []
        self.rulesets: list[RuleSet] = []
        self.acts_at: set[str] = set()
        self.whens: set[str] = set()
        """The moments at which some rule acts or watches."""

    @property
    def rules(self) -> list[Rule]:
        return [rule for each in self.rulesets for rule in each.rules]

    def reload(self) -> None:
        self.loading = asyncio.wrap_future(_loader.submit(self._load))

    async def loaded(self, patience: float | None = PATIENCE) -> None:
        """Wait for the rules that are loading, and take them on. Past `patience` the earlier rules serve."""
        if loading := self.loading:
            await asyncio.wait([loading], timeout=patience)
        if loading and loading is self.loading and loading.done():
            self.loading = None
            self.sources = loading.result()
            self.rulesets = [source.good for source in self.sources if source.good and source.good.rules]
            self.acts_at = {when for each in self.rulesets for when in each.index.whens}
            self.whens = self.acts_at.union(*(each.watches.whens for each in self.rulesets))
            weight = max((each.weight for each in self.rulesets), default=1)
            self._quick_size = min(_LONG_TEXT, _MANY_STEPS // weight)
            self._on_change()

    def is_quick(self, moments: list[Facts]) -> bool:
        """Whether `find` takes a few milliseconds at most. Nested arguments are rare, and can be of any size."""
        size = 0
        for facts in moments:
            size += len(facts.text or "")
            for value in facts.args.values():
                if isinstance(value, str):
                    size += len(value)
                elif isinstance(value, (list, dict)):
                    return False
        return size < self._quick_size and not self.loading

    def find(self, moments: list[Facts], history: Mapping[str, int], deadline: float = math.inf) -> Found:
        rules: list[Rule] = []
        watches: list[Rule] = []
        for each in self.rulesets:
            for facts in moments:
                facts.history = history
                rules += each.index.matches(facts, deadline)
                if each.watches.rules:
                    watches += each.watches.matches(facts, deadline)
        cut_off = time.monotonic() > deadline
        return Found(rules, watches, cut_off) if rules or watches or cut_off else NOTHING

    async def find_off_thread(self, moments: list[Facts], history: Mapping[str, int]) -> Found:
        """The regex engines let go of the interpreter, so other agents are served meanwhile."""
        await self.loaded()
        finding = asyncio.wrap_future(_matchers.submit(self.find, moments, history, time.monotonic() + PATIENCE))
        await asyncio.wait([finding], timeout=PATIENCE * 1.5)
        return finding.result() if finding.done() else Found(cut_off=True)
