"""`plugloom observer …`"""

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import asdict
from textwrap import fill
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from plugloom import Refused, clean, control, duration

from .asking.spending import Spending, dollars
from .evaluation import cases, scoring
from .options import ObserverOptions
from .stats import summarise

app = typer.Typer(
    help="List what the observer has said, tune it and score it.", no_args_is_help=True, add_completion=False
)
notes = typer.Typer(help="List and edit the notes that are not repeated.")
topics = typer.Typer(help="List and edit the topics that you know.")
app.add_typer(notes, name="notes")
app.add_typer(topics, name="topics")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_PAGE = 10_000


@notes.callback(invoke_without_command=True)
def list_notes(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    found = _act("list_notes")
    if as_json:
        _say(json.dumps(found, indent=2))
        return
    for note in found:
        _say(f"{note['id']}  {note['tag']} · {note['agent']} · {duration(time.time() - note['time'])} ago")
        for text in filter(None, (note["text"], note["title"], note["detail"])):
            _say(fill(text, 78, initial_indent="  ", subsequent_indent="  "))
    if not found:
        _say("No notes yet.")


@notes.command("edit")
def edit_note(id: str, text: str) -> None:
    """Reword a note, as the model will read it on its list."""
    _act("edit_note", id=id, text=text)


@notes.command("rm")
def forget_notes(ids: list[str]) -> None:
    """Forget notes, so that they can be raised again."""
    _act("forget_notes", ids=ids)


@notes.command("clear")
def clear_notes() -> None:
    """Forget all notes."""
    _act("forget_notes")


@topics.callback(invoke_without_command=True)
def list_topics(context: typer.Context, as_json: AsJson = False) -> None:
    if not context.invoked_subcommand:
        found = _act("list_topics")
        _say(json.dumps(found, indent=2) if as_json else "\n".join(found) or "No known topics yet.")


@topics.command("add")
def add_topic(words: Annotated[list[str], typer.Argument(metavar="TOPIC")]) -> None:
    """Never raise this topic."""
    _act("add_topic", topic=" ".join(words))


@topics.command("rm")
def forget_topic(words: Annotated[list[str], typer.Argument(metavar="TOPIC")]) -> None:
    """Let a topic be raised again."""
    _act("forget_topics", topics=[" ".join(words)])


@topics.command("clear")
def clear_topics() -> None:
    """Forget all topics."""
    _act("forget_topics")


@app.command()
def stats(
    agent: Annotated[str, typer.Argument(help="Only this agent.")] = "",
    days: Annotated[float, typer.Option(min=0, help="How far back.")] = 30,
    as_json: AsJson = False,
) -> None:
    """How looks ended, at which steps notes came, what you did with them, and the cost."""
    found = summarise(_entries(agent, since=time.time() - days * 86400))
    if as_json:
        _say(json.dumps(found, indent=2))
        return
    if not (found["looks"] or found["tripwires"]):
        _say(f"The observer has taken no looks in the last {days:g} days.")
        return
    tokens, shown = found["tokens"], found["outcomes"].get("shown")
    cost = Spending(cost=found["estimated_cost"], unpriced=found["unpriced"])
    each = f", {dollars(cost.cost / shown)} a note" if shown and cost.cost and not cost.unpriced else ""
    _facts(
        {
            "Looks": f"{found['looks']}: {_listed(found['outcomes'])}",
            "Tags": _listed(found["tags"]),
            "Tripwires": _listed(found["tripwires"]),
            "Answers": _listed(found["answers"]),
            "Explanations": _listed(found["explanations"]),
            "Latency": _latency(found["latency_ms"]),
            "Tokens": _listed({name.removesuffix("_tokens"): count for name, count in tokens.items()}),
            "Estimated cost": f"{cost.price}{each}",
        }
    )
    if found["steps"]:
        _say("\nstep  looks  shown  followed up")
    for row in found["steps"]:
        _say(f"{row['step']:>4}  {row['looks']:>5}  {row['shown']:>5}  {row['followed_up']:>11}")
    for advice in found["advice"]:
        _say(f"\n{advice}")


@app.command("eval")
def evaluate(
    provider: Annotated[str, typer.Option(help="Score this provider's model. Without it, the tripwires.")] = "",
    model: Annotated[str, typer.Option(help="It may be left out if the provider has only one.")] = "",
    answer_tokens: Annotated[int | None, typer.Option(min=50, help="The most tokens in an answer.")] = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds to wait for each answer.")] = 300,
    as_json: AsJson = False,
) -> None:
    """Score the real prompt, or the tripwires, on model-labelled conversations, half of which deserve silence."""
    if provider or model:
        options = ObserverOptions(provider=provider, model=model, answer_tokens=answer_tokens, timeout=timeout)
        results = asyncio.run(_examine(options))
        spent = scoring.spending(results)
        found = scoring.score(results) | {"spending": asdict(spent)}
        more = {
            "Parse failures": found["parse_failures"],
            "No answer": found["failed"],
            "Tokens": f"{spent.tokens:,}, and {spent.cache_read:,} cache reads",
            "Estimated cost": spent.price,
        }
    else:
        results, spent = [scoring.by_tripwires(case) for case in cases.load()], Spending("tripwires")
        meant = scoring.score([result for result in results if result.case.wire])
        found = scoring.score(results) | {"meant_for_tripwires": meant["deserve_a_note"]}
        more = {"Within their reach": f"{meant['caught']} of {meant['deserve_a_note']}"}
    if as_json:
        _say(json.dumps({"name": spent.model, **found}, indent=2))
        return
    for result in results:
        if result.grade in ("false alarm", "off the point") or (
            result.grade == "missed" and (result.case.wire or result.reply)
        ):
            _say(f"{result.grade}: {result.case.name}{f': {result.said}' if result.said else ''}")
    caught = f"{found['caught']} of {found['deserve_a_note']}"
    alarms = f"{found['false_alarms']} of {found['deserve_silence']}"
    _say(f"\n{spent.model} on {len(results)} model-labelled conversations")
    _facts({"Caught": caught, "Off the point": found["off_the_point"], "False alarms": alarms, **more})


async def _examine(options: ObserverOptions) -> list[scoring.Result]:
    examiner, results = scoring.Examiner(options), list[scoring.Result]()
    with typer.progressbar(cases.load(), label="Asking", show_pos=True, file=typer.get_text_stream("stderr")) as each:
        for case in each:
            results.append(await examiner.by_model(case))
            if results[0].outcome == "failed":  # a wrong name or a server that is down is no score
                raise Refused(results[0].said)
    return results


def _entries(agent: str, since: float) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    query = {"card": "observer", "since": since, "after": 0, "limit": _PAGE}
    if agent:
        query["agent"] = agent
    while page := control("GET", f"/v1/journal?{urlencode(query)}"):
        entries += page
        if len(page) < _PAGE:
            break
        query["after"] = page[-1]["id"]
    return entries


def _act(name: str, **arguments: object) -> Any:
    return control("POST", f"/v1/cards/observer/actions/{name}", arguments)


def _latency(ms: Mapping[str, float] | None) -> str:
    if ms is None:
        return "–"
    return f"median {ms['median'] / 1000:.1f} s, p90 {ms['p90'] / 1000:.1f} s"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) or "none"


def _facts(facts: Mapping[str, object]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        _say(f"{name:<{width}}  {value}")


def _say(text: str) -> None:
    typer.echo(clean(text))
