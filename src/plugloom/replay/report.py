"""What a replay found. Its size does not grow with the history."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MOST_ROWS = 20_000
_MOST_PROBLEMS = 20


class Example(NamedTuple):
    time: float
    on: str
    transcript: str


@dataclass(slots=True)
class Row:
    """One rule, or one reason that a plugin gave for an effect."""

    name: str
    effect: str = ""
    count: int = 0
    tokens: int = 0
    """An estimate of the text that it would have added."""
    examples: list[Example] = field(default_factory=list)
    """The latest, as a heap."""


@dataclass
class Report:
    examples: int = 3
    """How many to keep for each row."""
    transcripts: Counter[str] = field(default_factory=Counter)
    calls: int = 0
    damaged: int = 0
    skipped_files: int = 0
    unread_calls: int = 0
    """Records that made tool calls which cannot be told."""
    uncounted: list[str] = field(default_factory=list)
    """The person's other CLIs, whose conversations cannot be read."""
    complete: bool = True
    worked: bool = False
    """The plugin was able to work on at least one conversation."""
    rows: dict[str, Row] = field(default_factory=dict)
    problems: Counter[str] = field(default_factory=Counter)

    def row(self, name: str) -> Row:
        if name not in self.rows and len(self.rows) >= MOST_ROWS:
            name = "(others)"
        return self.rows.setdefault(name, Row(name))

    def count(self, name: str, effect: str, tokens: int, example: Example) -> None:
        row = self.row(name)
        row.effect = row.effect or effect
        row.count += 1
        row.tokens += tokens
        heapq.heappush(row.examples, example)
        if len(row.examples) > self.examples:
            heapq.heappop(row.examples)

    def problem(self, text: str) -> None:
        if text in self.problems or len(self.problems) < _MOST_PROBLEMS:
            self.problems[text] += 1

    def as_json(self) -> dict[str, Any]:
        rules = [
            {
                **{name: getattr(row, name) for name in ("name", "effect", "count", "tokens")},
                "examples": [example._asdict() for example in sorted(row.examples, reverse=True)],
            }
            for row in sorted(self.rows.values(), key=lambda row: -row.count)
        ]
        return {
            "transcripts": self.transcripts.total(),
            "clis": dict(self.transcripts),
            **{name: getattr(self, name) for name in ("calls", "damaged", "skipped_files", "complete")},
            "unread_calls": self.unread_calls,
            "uncounted": self.uncounted,
            "rules": rules,
            "problems": dict(self.problems),
        }
