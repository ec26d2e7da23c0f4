"""From the journal's entries to what one needs to tune the cadence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

Json = dict[str, Any]

_TOKENS = ("input_tokens", "cache_read", "cache_write", "output_tokens")
_ENOUGH = 10
"""Looks or answers, below which no advice is given."""


def summarise(entries: Sequence[Json]) -> Json:
    def of(kind: str) -> list[Json]:
        return [entry["data"] for entry in entries if entry["kind"] == kind and entry.get("data")]

    looks, explained = of("proposed"), of("explained")
    answers = {answer["note"]: answer for answer in of("answered")}  # the last word on each note
    welcome = {answer["note"] for answer in of("answered") if answer["answer"] in ("learned", "chat", "told")}
    steps: dict[int, Json] = {}
    for look in sorted(looks, key=lambda look: look["step"]):
        row = steps.setdefault(look["step"], {"step": look["step"], "looks": 0, "shown": 0, "followed_up": 0})
        row["looks"] += 1
        row["shown"] += look["outcome"] == "shown"
        row["followed_up"] += look.get("note") in welcome
    asked = [*looks, *explained]
    tokens = {name: sum(one.get(name, 0) for one in asked) for name in _TOKENS}
    latencies = sorted(look["latency_ms"] for look in looks)
    tripped = [entry for entry in entries if entry["kind"] == "tripwire"]
    found: Json = {
        "looks": len(looks),
        "outcomes": _counts(look["outcome"] for look in looks),
        "tags": _counts(look["tag"] for look in looks if look["outcome"] == "shown"),
        "steps": list(steps.values()),
        "tripwires": _counts(entry["reason"] for entry in tripped if entry["data"]["outcome"] == "shown"),
        "answers": _counts(answer["answer"] for answer in answers.values()),
        "explanations": _counts(one["style"] for one in explained),
        "latency_ms": {"median": median(latencies), "p90": latencies[len(latencies) * 9 // 10]} if looks else None,
        "tokens": tokens,
        "estimated_cost": sum(one.get("estimated_cost") or 0 for one in asked),
        "unpriced": sum("model" in one and one.get("estimated_cost") is None for one in asked),
    }
    return found | {"advice": _advice(found)}


def _counts(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())


def _advice(found: Json) -> list[str]:
    looks, outcomes, answers = found["looks"], Counter[str](found["outcomes"]), Counter[str](found["answers"])
    prompt = sum(found["tokens"].values()) - found["tokens"]["output_tokens"]
    on_looks = {
        "Few looks lead to a note. A larger `every` option would cost less.": looks >= 50
        and outcomes["shown"] * 25 < looks,
        "Many answers come too late. Try a faster model.": (outcomes["stale"] + outcomes["timed_out"]) * 5 > looks,
        "The model often breaks the format. Try a stronger one.": outcomes["parse_failed"] * 5 > looks,
        "Many looks fail. `plugloom log` has the reasons.": outcomes["failed"] * 5 > looks,
        "The cache serves under half of the prompt tokens, so each look is dear.": (
            found["estimated_cost"] and found["tokens"]["cache_read"] * 2 < prompt
        ),
    }
    advice = [said for said, holds in on_looks.items() if holds and looks >= _ENOUGH]
    if answers.total() >= _ENOUGH and (answers["ignored"] + answers["dismissed"]) * 4 > answers.total() * 3:
        advice.append("Most notes are ignored or dismissed. Raise every=, or keep the tripwires alone: looks=false.")
    return advice
