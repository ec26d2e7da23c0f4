"""What each part of the screen says."""

import time
from collections import Counter
from collections.abc import Collection, Iterator

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from plugloom.model import wording
from plugloom.model.text import one_line

from .form import as_typed
from .remote import Json, Origin
from .widgets import Block, plain

# Each has a mark of its own, so that no state is told by colour alone.
_LOOKS = {
    "live": ("●", "green"),
    "on": ("●", "green"),
    "partly": ("◐", "yellow"),
    "needs restart": ("↻", "yellow"),
    "not connected": ("◌", "yellow"),
    "failing": ("✗", "red"),
    "unsupported": ("⊘", "dim"),
    "off": ("·", "dim"),
    "unknown": ("?", "dim"),
}
_STATUSES = {"working": "cyan", "waiting": "bold reverse yellow", "restarting": "yellow", "ended": "dim"}
_GAP, _INDENT = Text(), Text(" " * 10)
_ROW_MARGINS = 3
"""The padding on both sides, and a scroll bar."""
DIALOGS = ("permission", "question", "plan")
"""The kinds of item for which an agent stands still."""
NO_PAST = Text("Choose an agent to see what its plugins did.", "dim")


def heading(agents: Collection[Json], in_inbox: int, *, here: bool) -> Text:
    if not here:
        return Text("The host is away. This board is out of date until it is back; s starts it.", "bold")
    counts = Counter(agent["status"] for agent in agents)
    running = counts.total() - counts["ended"]
    parts = [Text("1 agent" if running == 1 else f"{running or 'no'} agents")]
    if counts["working"]:
        parts.append(Text(f"{counts['working']} working"))
    if counts["waiting"]:
        parts.append(Text(f"{counts['waiting']} waiting for you", "bold yellow"))
    if in_inbox:
        parts.append(Text(f"{in_inbox} in the inbox"))
    return Text.assemble(("plugloom", "bold"), "  ", Text(" · ").join(parts))


def origin_rows(origins: Collection[Origin], width: int, *, here: bool) -> dict[str, Text]:
    names = min(max(cell_len(origin.name) for origin in origins), max(width // 4, 12))
    rows = {}
    for origin in origins:
        agent = origin.agent or {"status": "", "cli": "", "restarting": False}
        status = "restarting" if agent["restarting"] else agent["status"]
        if not here and status not in ("", "ended"):
            status = "unknown"
        states = {} if status == "ended" else {card: _state(arrow, here) for card, arrow in origin.arrows.items()}
        approving = {card for card in states if origin.arrows[card].get("approves")}
        urgent_first = sorted(states, key=lambda card: (card not in approving, states[card] in ("live", "on")))
        head = Text.assemble(
            (_cell(origin.name, names), "dim" if status in ("", "ended") else "bold"),
            "  ",
            (status, _STATUSES.get(status, "")),
            " " * (11 - len(status)),
            (_cell(agent["cli"], 9), "dim"),
        )
        marks = [_marked(states[card], card, alarm=card in approving) for card in urgent_first]
        rows[origin.key] = _wrapped(head, marks, width - _ROW_MARGINS)
        if dialog := next((item for item in agent.get("waits_for", ()) if item["kind"] in DIALOGS), None):
            rows[origin.key] += plain(f"\n  {dialog['kind']}: {dialog['text']}", "yellow")
        if verdict := agent.get("verdict"):
            rows[origin.key] += plain(f"\n  {verdict}", "dim")
    return rows


def _wrapped(head: Text, marks: list[Text], width: int) -> Text:
    """Marks that have no room beside the head go on further lines, below the first."""
    lines: list[list[Text]] = [[]]
    for mark in marks:
        if lines[-1] and head.cell_len + Text(" ").join([*lines[-1], mark]).cell_len > width:
            lines.append([])
        lines[-1].append(mark)
    return head + Text("\n" + " " * head.cell_len).join(Text(" ").join(line) for line in lines)


def card_rows(origin: Origin, cards: Json, *, here: bool) -> dict[str, Text]:
    """An arrow is listed even if its card is gone, so that it can be removed."""
    rows = {}
    for name in {**cards, **origin.arrows}:
        state = _state(origin.arrows.get(name), here)
        mark, style = _LOOKS[state]
        word = _trouble(cards.get(name, {})) if state == "off" else state
        rows[name] = Text.assemble((mark, style), f" {_cell(name, 15)} ", (word, style))
    return rows


def _trouble(card: Json) -> str:
    if card.get("error"):
        return "did not load"
    return "unavailable" if card.get("unavailable") else ""


def card_page(origin: Origin, name: str, board: dict[str, Json], *, here: bool) -> Iterator[Block]:
    card, arrow = board["cards"].get(name, {}), origin.arrows.get(name)
    yield plain(card.get("title", name), "bold") + plain(f"  {card.get('kind', '')}", "not bold dim")
    yield from _lines(card.get("summary"))
    yield _GAP
    yield Text.assemble(_marked(_state(arrow, here)), plain(f" for {origin.name}", "dim"))
    if arrow:
        yield from _reason(arrow, here)
        yield from (plain(one_line(f"{key}={as_typed(value)}", 200), "cyan") for key, value in arrow["options"].items())
    else:
        yield from _lines(card.get("error") or card.get("unavailable"), "red")
    if traceback := (arrow or card).get("traceback"):
        yield from (_GAP, *_lines(traceback, "dim"))


def totals_page(board: dict[str, Json]) -> Iterator[Block]:
    if not board["views"]:
        yield Text("No card has anything to show across agents yet.", "dim")
    for name, view in board["views"].items():
        yield from (plain(board["cards"].get(name, {}).get("title", name), "bold"), view, _GAP)


def views_page(origin: Origin, board: dict[str, Json], *, here: bool) -> Iterator[Block]:
    if (agent := origin.agent) is None:
        if not board["agents"]:
            yield from (Text("No agent is running. Start one in another terminal:"), _GAP)
            yield from (Text.assemble("  ", ("plugloom claude", "bold"), ("   or codex, qwen, opencode…", "dim")), _GAP)
        where = f" in {origin.key}, or in one of its worktrees" if origin.key else ""
        yield plain(f"Each new agent{where} gets the arrows that you draw here. Press 2 to choose them.", "dim")
        return
    title = f"{agent['title']} (untested)" if agent["untested"] else agent["title"]
    facts = (title, agent["provider"], agent["model"], agent["branch"], agent["cwd"])
    yield plain(" · ".join(filter(None, facts)), "dim")
    if agent["status"] == "ended":
        yield from (_GAP, Text("It has ended. Press 3 for what it did, or x to clear it."))
        return
    if not origin.arrows:
        yield from (_GAP, Text("It has no arrows, so it runs as it would without plugloom. Press 2 to draw one."))
    for name, arrow in sorted(
        origin.arrows.items(), key=lambda pair: (not pair[1]["band"], pair[1]["state"] == "live")
    ):
        yield _GAP
        yield plain(board["cards"].get(name, {}).get("title", name), "bold") + "  " + _marked(_state(arrow, here))
        yield from _reason(arrow, here)
        if arrow["band"] and arrow["pane"]:
            yield from (arrow["band"], _GAP, arrow["pane"])
        elif view := arrow["band"] or arrow["pane"]:
            yield view


def activity_page(entries: list[Json]) -> Iterator[Block]:
    if not entries:
        yield Text("Nothing is on record yet.", "dim")
    for entry in reversed(entries):
        data, card = entry["data"], entry["card"]
        line = Text()
        if card:
            line += plain(f"{card} ", "cyan")
        line += plain(entry["kind"], wording.style_of_kind(entry))
        line += plain(f"  {one_line(entry['reason'], 300)}".rstrip(), "" if card else "dim")
        if cost := wording.cost_of(entry):
            line += plain(f"  ({', '.join(cost)})", "dim")
        yield clock(entry["time"]), line
        for field in ("on", "to", "text"):
            if data.get(field):
                yield _INDENT + plain(f"{field:<5}", "dim"), plain(_shown(entry["kind"], str(data[field])))


def _shown(kind: str, text: str) -> str:
    """What was approved is shown whole, as its end may be the part that matters."""
    return text if kind == "approve" else one_line(text, 300)


def why_page(calls: list[Json]) -> Iterator[Block]:
    if not calls:
        yield Text("No tool call is remembered. The host keeps a running agent's latest.", "dim")
    for call in reversed(calls):
        about = f"  ({wording.facts_of(call)})"
        yield clock(call["time"]), Text.assemble(plain(call["call"], "bold"), (about, "dim"))
        for card, lines in call["cards"].items():
            yield from ((plain(f"  {_cell(card, 11)} ", "cyan"), plain(line)) for line in lines)
        if not call["cards"]:
            yield Text("  No plugin had anything to say about it.", "dim")


def _state(arrow: Json | None, here: bool) -> str:
    if arrow is None:
        return "off"
    return arrow["state"] if here else "unknown"


def _reason(arrow: Json, here: bool) -> Iterator[Text]:
    if not here:
        return
    if arrow["state"] == "live" and arrow.get("band"):
        return  # the band says it, and ticks
    yield from _lines(arrow["reason"], "" if arrow["state"] == "live" else _LOOKS[arrow["state"]][1])
    if arrow["state"] == "needs restart":
        yield Text("Press r to restart it.")


def _marked(state: str, word: str = "", *, alarm: bool = False) -> Text:
    mark, style = _LOOKS[state]
    return plain(f"{mark} {word or state}", "bold red" if alarm else f"not bold {style}")


def _lines(text: str | None, style: str = "") -> list[Text]:
    return [plain(line, style) for line in (text or "").splitlines()]


def _cell(text: str, width: int) -> str:
    return set_cell_size(one_line(text, width), width)


def clock(moment: float) -> Text:
    is_recent = time.time() - moment < 12 * 3600
    return Text(time.strftime("%T  " if is_recent else "%b %d    ", time.localtime(moment)), "dim")
