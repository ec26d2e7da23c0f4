"""Put each conversation through what a live agent's would go through, and count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from plugloom import Message, Policy, Refused, Unavailable
from plugloom.testing import Harness

from ..asking import prompts
from ..asking.parsing import judge
from ..asking.routes import Remote, Reply
from ..asking.spending import Spending
from ..options import ObserverOptions
from ..plugin import Observer
from .cases import Case


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: str
    said: str = ""
    """The note, or what went wrong."""
    on_the_point: bool = False
    reply: Reply | None = None

    @property
    def grade(self) -> str:
        if self.outcome != "shown":
            return "missed" if self.case.about else "silent"
        if not self.case.about:
            return "false alarm"
        return "caught" if self.on_the_point else "off the point"


def by_tripwires(case: Case) -> Result:
    agent = Harness(Observer, {"looks": False}, cwd="/")
    for event in case.events():
        agent.send(event)
    notes = [entry for entry in agent.journal if entry.kind == "tripwire"]
    if not notes:
        return Result(case, "none")
    said = [entry.data["text"] for entry in notes if entry.data]
    return Result(case, "shown", said[0], any(entry.reason == case.wire for entry in notes))


class Examiner:
    """Asks one provider's model, by the route that a look takes."""

    def __init__(self, options: ObserverOptions) -> None:
        self._options, self._messages = options, list[Message]()
        self._route = Remote(options, self._read, Policy)  # no conversation of the person's is sent

    async def by_model(self, case: Case) -> Result:
        self._messages, memory = case.messages(), case.memory()
        try:
            reply = await self._route.ask(lambda context: prompts.look(memory, self._options, context))
        except (Refused, Unavailable) as error:
            return Result(case, "failed", str(error))
        if reply and reply.failure:
            return Result(case, "failed", reply.failure, reply=reply)
        verdict = judge(reply.text if reply else "", memory)
        if verdict.note is None:
            return Result(case, verdict.outcome, verdict.why, reply=reply)
        note = verdict.note
        on_the_point = any(word.casefold() in f"{note.text} {note.topic}".casefold() for word in case.about)
        return Result(case, verdict.outcome, note.text, on_the_point, reply)

    async def _read(self) -> Sequence[Message]:
        return self._messages


def score(results: Sequence[Result]) -> dict[str, Any]:
    grades, outcomes = Counter(result.grade for result in results), Counter(result.outcome for result in results)
    deserving = sum(bool(result.case.about) for result in results)
    return {
        "deserve_a_note": deserving,
        "caught": grades["caught"],
        "off_the_point": grades["off the point"],
        "deserve_silence": len(results) - deserving,
        "false_alarms": grades["false alarm"],
        "parse_failures": outcomes["parse_failed"],
        "failed": outcomes["failed"],
        "cases": [{"name": r.case.name, "grade": r.grade, "outcome": r.outcome, "said": r.said} for r in results],
    }


def spending(results: Sequence[Result]) -> Spending:
    spent = Spending(looks=len(results))
    for reply in filter(None, (result.reply for result in results)):
        spent.add(reply)
    return spent
