"""An arrow's true state: it never looks on while it does nothing."""

from typing import Literal, NamedTuple

from .arrow import STRIKES, Arrow
from .capabilities import Capability
from .plugin import Partly, Waiting
from .text import one_line

State = Literal["live", "partly", "needs restart", "unsupported", "not connected", "failing"]


class Health(NamedTuple):
    state: State
    reason: str = ""


def obstacle(arrow: Arrow) -> Health | None:
    """What keeps events from reaching the plugin at all."""
    agent, card = arrow.agent, arrow.card
    restart = f"Run `plugloom restart {agent.name}`."
    if agent.status == "ended":
        return Health("not connected", "The agent has ended.")
    if arrow.leaving:
        return Health("needs restart", f"It was switched off, but a launch flag keeps it in effect. {restart}")
    if card.plugin is None:
        return Health("failing", card.error)
    sends = card.plugin.sends_conversation
    if ruled_out := arrow.board.policy.forbids(card.name, sends_conversation=sends) or (sends and agent.private):
        return Health("unsupported", ruled_out)
    supports = [agent.link.support(need) for need in (arrow.plugin or card.plugin).needs]
    if missing := next((support for support in supports if support.level == "no"), None):
        return Health("unsupported", missing.note)
    if later := next((support for support in supports if support.level == "launch"), None):
        return Health("needs restart", f"{later.note} {restart}".strip())
    if arrow.plugin is None:
        return Health("failing", arrow.fault or "It has not started yet.")
    return None


def health(arrow: Arrow) -> Health:
    if stopped := obstacle(arrow):
        return stopped
    plugin, card, link = arrow.plugin, arrow.card, arrow.agent.link
    assert plugin is not None
    if (card.kind == "plugin" or Capability.TELL in plugin.needs) and (absence := link.absence()):
        return Health("not connected", absence)
    problem = None if arrow.resting else arrow.call("problem", plugin.problem)
    if arrow.failures >= STRIKES or (card.timeouts >= STRIKES and arrow.resting):
        return Health("failing", arrow.fault or "It ran out of time three times for other agents.")
    if isinstance(problem, Waiting):
        return Health("not connected", one_line(problem, 1000))
    if problem and not isinstance(problem, Partly):
        return Health("failing", one_line(str(problem), 1000))
    supports = [link.support(capability) for capability in (*plugin.needs, *plugin.wants)]
    limits = [
        *([one_line(problem, 1000)] if problem else []),
        *([f"The last good version runs. {card.error}"] if card.error else []),
        *([f"It may not approve until you run `plugloom on {card.name}`."] if card.approves > arrow.granted else []),
        *(support.note for support in supports if support.level != "live"),
    ]
    notes = [support.note for support in supports if support.level == "live" and support.note]
    notes += [one_line(str(note), 300)] if not arrow.resting and (note := arrow.call("note", plugin.note)) else []
    notes += [f"It has failed {arrow.failures} of {STRIKES} times. {arrow.fault}"] if arrow.failures else []
    return Health("partly" if limits else "live", " ".join(dict.fromkeys(limits + notes)))
