"""All of an arrow's rules. Loading them, and matching long texts, happens off the host's thread."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from plugloom import shell

from .matching.facts import Facts
from .moments import with_shell_writes
from .rule import Rule
from .ruleset import RuleSet
from .sources import Source

T = TypeVar("T")

LOADING_SECONDS = 20.0
FINDING_SECONDS = 8.0
"""With `LOADING_SECONDS`, this fits the plugin's deadline."""
MATCHING_SECONDS = 0.7
_LONG_TEXT = 20_000
_MANY_STEPS = 2_000_000
# One thread loads, so that when a file is saved the first agent compiles it and the others find that done.
_loader = ThreadPoolExecutor(1, "rules-loading")
_matchers = ThreadPoolExecutor(4, "rules-matching")


@dataclass
class Found:
    rules: dict[Rule, Facts] = field(default_factory=dict)
    """Each rule that matches, with what it matched."""
    watches: list[Rule] = field(default_factory=list)
    cut_off: bool = False


class Rulebook:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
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

    @property
    def words(self) -> set[str] | None:
        """Of a call that only reads and has none of these, no rule can match the result."""
        words: set[str] = set()
        for each in self.rulesets:
            if each.words is None:
                return None
            words |= each.words
        return words

    def reload(self, load: Callable[[], list[Source]]) -> None:
        self.loading = in_loading_thread(load)

    async def loaded(self, seconds: float | None) -> None:
        """Wait for the rules that are loading, and take them on. Past `seconds` the earlier rules serve."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while loading := self.loading:
                    await asyncio.wait([loading])
                    if loading is self.loading:
                        self.loading = None
                        self._take(loading.result())

    def _take(self, sources: list[Source]) -> None:
        self.sources = sources
        self.rulesets = [source.good for source in sources if source.good and source.good.rules]
        self.acts_at = {when for each in self.rulesets for when in each.index.whens}
        self.whens = self.acts_at.union(*(each.watches.whens for each in self.rulesets))
        weight = max((each.weight for each in self.rulesets), default=1)
        self._quick_size = min(_LONG_TEXT, _MANY_STEPS // weight)
        self._on_change()

    def is_quick(self, moment: list[Facts]) -> bool:
        """Whether `find` takes a few milliseconds at most. Nested arguments are rare, and can be of any size."""
        values = [value for facts in moment for value in (facts.text, *facts.args.values())]
        if self.loading or any(isinstance(value, list | dict) for value in values):
            return False
        if sum(len(value) for value in values if isinstance(value, str)) >= self._quick_size:
            return False
        return not any(self._looks_at_files(facts) for facts in moment if facts.tool == "Bash")

    def _looks_at_files(self, facts: Facts) -> bool:
        return any(shell.runs(facts.line, command) for each in self.rulesets for command in each.looks_into)

    def find(self, moment: list[Facts], history: Mapping[str, int], seconds: float = math.inf) -> Found:
        """`seconds` is CPU time, so that a busy machine lets no call past a rule."""
        found, deadline = Found(), time.thread_time() + seconds
        moment = with_shell_writes(moment)
        for each in self.rulesets:
            for facts in moment:
                facts.history = history
                for rule in each.index.matches(facts, deadline):
                    found.rules.setdefault(rule, facts)
                found.watches += each.watches.matches(facts, deadline)
        found.cut_off = time.thread_time() > deadline
        return found

    async def find_off_thread(self, moment: list[Facts], history: Mapping[str, int]) -> Found:
        """The regex engines and git let go of the interpreter, so other agents are served meanwhile."""
        await self.loaded(LOADING_SECONDS)
        finding = asyncio.wrap_future(_matchers.submit(self.find, moment, history, MATCHING_SECONDS))
        await asyncio.wait([finding], timeout=FINDING_SECONDS)
        return finding.result() if finding.done() else Found(cut_off=True)


def in_loading_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    return asyncio.wrap_future(_loader.submit(work))
