"""An arrow's true state: it never looks on while it does nothing."""

from typing import Literal, NamedTuple

from plugloom.model.capabilities import Capability, Support
from plugloom.model.text import one_line

from .agent import Arrow
from .plugin import Partly, Plugin, Waiting
from .strikes import STRIKES

State = Literal["live", "partly", "needs restart", "unsupported", "not connected", "failing"]

_ALL_OR_NOTHING = Support("no", "This CLI takes no single approvals here, only a launch flag that approves everything.")


class Health(NamedTuple):
    state: State
    reason: str = ""


def held_by_flag(arrow: Arrow) -> bool:
    """Whether a launch flag does its work, and so goes on with it until a restart."""
    return any(support.lasting and support.level in ("live", "partly") for support in _supports(arrow))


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
    if ruled_out := arrow.ruled_out or (card.plugin.sends_conversation and agent.private):
        if held_by_flag(arrow):
            return Health("needs restart", f"{ruled_out} A launch flag keeps it in effect. {restart}")
        return Health("unsupported", ruled_out)
    supports = _supports(arrow)
    if missing := next((support for support in supports if support.level == "no"), None):
        return Health("unsupported", missing.note)
    if later := next((support for support in supports if support.level == "launch"), None):
        return Health("needs restart", f"{later.note} {restart}".strip())
    if arrow.plugin is None:
        return Health("failing", arrow.strikes.fault or "It has not started yet.")
    return None


def health(arrow: Arrow) -> Health:
    if stopped := obstacle(arrow):
        return stopped
    plugin, card, link = arrow.plugin, arrow.card, arrow.agent.link
    assert plugin is not None
    if (card.kind == "plugin" or Capability.TELL in plugin.needs) and (absence := link.absence()):
        return Health("not connected", absence)
    problem = None if arrow.resting else arrow.runner.call("problem", plugin.problem)
    if arrow.strikes.out or (card.limits.timeouts.out and arrow.resting):
        return Health("failing", arrow.strikes.fault or "It ran out of time three times for other agents.")
    if isinstance(problem, Waiting):
        return Health("not connected", one_line(problem, 1000))
    if problem and not isinstance(problem, Partly):
        return Health("failing", one_line(str(problem), 1000))
    limits = _limits(arrow, plugin, problem)
    sentences = dict.fromkeys(limits + _notes(arrow, plugin))
    return Health("partly" if limits else "live", " ".join(sentences))


def _limits(arrow: Arrow, plugin: Plugin, problem: str | None) -> list[str]:
    """What keeps a working arrow from doing all that it should."""
    card, limits = arrow.card, []
    if problem:
        limits.append(one_line(problem, 1000))
    if card.error:
        limits.append(f"The last good version runs. {card.error}")
    if card.approves and not arrow.granted:
        limits.append(f"It may not approve until you run `plugloom on {card.name}`.")
    if (plugin.deadline or 0) > (longest := arrow.agent.link.longest_wait):
        limits.append(f"It may take {plugin.deadline:g} s, but this CLI waits only {longest:g} s for an answer.")
    if arrow.follows_files and arrow.agent.files.level != "live":
        limits.append(arrow.agent.files.note)
    if card.approves or arrow.rewrites:
        limits += arrow.agent.link.unread()
    if card.name in arrow.agent.askers and not arrow.agent.can(Capability.DIALOG):
        limits.append(arrow.agent.link.support(Capability.DIALOG).note)
    return limits + [support.note for support in _supports(arrow, *plugin.wants) if support.level != "live"]


def _notes(arrow: Arrow, plugin: Plugin) -> list[str]:
    notes = [support.note for support in _supports(arrow, *plugin.wants) if support.level == "live" and support.note]
    if not arrow.resting and (note := arrow.runner.call("note", plugin.note)):
        notes.append(one_line(str(note), 300))
    if arrow.strikes.count:
        notes.append(f"It has failed {arrow.strikes.count} of {STRIKES} times. {arrow.strikes.fault}")
    return notes


def _supports(arrow: Arrow, *wanted: Capability) -> list[Support]:
    """The CLI's answers on what the plugin needs, and on `wanted`."""
    if (plugin := arrow.plugin or arrow.card.plugin) is None:
        return []
    answers = {capability: arrow.agent.support(capability) for capability in (*plugin.needs, *wanted)}
    if Capability.APPROVE in answers and answers[Capability.APPROVE].lasting and not plugin.approves_all:
        answers[Capability.APPROVE] = _ALL_OR_NOTHING
    return list(answers.values())
