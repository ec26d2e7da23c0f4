"""The Reminders plugin: runs an arrow's rules on its agent's events."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from plugloom import (
    Ask,
    Block,
    Button,
    Capability,
    Column,
    Compacted,
    Effect,
    Event,
    FilesChanged,
    Offer,
    Partly,
    Plugin,
    Prompted,
    Row,
    Started,
    SubagentEnded,
    SubagentStarted,
    Tell,
    Text,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Unavailable,
    View,
    Why,
    action,
)

from . import accepting, editor, moments, options
from .explaining import Snapshot
from .following import Follower
from .index import Index
from .matching.facts import Facts
from .memory import Clock, Cooldowns, History, key
from .outcomes import Site
from .rule import TARGETS, Rule
from .rulebook import Found
from .system_prompt import SystemPrompt

_SNAPSHOTS_KEPT = 60
_CONNECTING_SECONDS = 1.0
_NO_RULES = "There are no rules yet: try `plugloom reminders add`, or choose a file or packs in its options."
_SUBAGENT_SILENCE = 900
"""Seconds after which a subagent that has not ended is no longer waited for."""
_IN_SYSTEM_PROMPT: dict[str, Literal["system_start", "system_end"]] = {
    "system": "system_start",
    "suffix_system": "system_end",
}
_WHENS: dict[type[Event], set[str]] = {
    Started: {"start"},
    Compacted: {"start"},
    SubagentStarted: {"start"},
    Prompted: {"start", "prompt"},
    ToolCalled: {"before_tool"},
    ToolFinished: {"after_tool"},
    FilesChanged: {"file_changed"},
    TurnEnded: {"turn_end"},
}


class Reminders(Plugin):
    """Rules that remind the model, warn it or stop it: at a prompt, around a tool call, or at the end of a turn."""

    title = "Reminders"
    needs = (Capability.EVENTS, Capability.TELL)
    deadline = 30
    cli = "plugloom.plugins.reminders.cli:app"
    Options = options.Options
    options: options.Options

    list_files = staticmethod(editor.list_files)
    read_file = staticmethod(editor.read_file)
    save_file = staticmethod(editor.save_file)
    validate = staticmethod(editor.validate)
    try_sample = staticmethod(editor.try_sample)
    would_fire = staticmethod(editor.would_fire)
    waiting = staticmethod(action(accepting.waiting))

    async def connected(self) -> None:
        self._snapshots: deque[tuple[str, str, Snapshot]] = deque(maxlen=_SNAPSHOTS_KEPT)
        self._sent_back: Counter[str] = Counter()
        self._history = History(self.state.get("history", {}))
        self._cooldowns = Cooldowns(self.state.get("cooldowns", {}))
        self._system_prompt = SystemPrompt(self)
        self._guards = self._watches_edits = self.follows_files = False
        self._started: set[str | None] = set()
        self.shared["folder"] = str(self.data_dir)  # for `accept`, which may come when no arrow is left
        self._files = Follower(self, self._rules_changed)
        self._book, self._activity = self._files.book, self._files.activity
        await self._book.loaded(_CONNECTING_SECONDS)

    def disconnected(self, why: Why) -> None:
        self._activity.stop()

    def problem(self) -> str | None:
        problems = self._files.problems()
        has_rules = bool(self._book.rulesets)
        if problems:
            return Partly(" ".join(problems)) if has_rules else " ".join(problems)
        if has_rules:
            return None
        if self._book.loading:
            return Partly("The rules are loading.")
        if self._files.leaves_files_to_hookify:
            return Partly(f"hookify runs its own rules here. {_NO_RULES}")
        return Partly(_NO_RULES)

    def offers(self) -> Iterable[Offer]:
        for path, notice in self._files.held().items():
            accept = partial(self.accept, self.shared, [self], str(path))
            yield Offer(
                f"A change to {path.name} would lift a rule that blocks or asks.", {"accept": accept}, notice, "change"
            )

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        held = {path: notice for arrow in arrows for path, notice in arrow._files.held().items()}
        rows: list[View] = []
        for path, notice in held.items():
            accept = partial(cls.accept, arrows[0].shared, arrows, str(path))
            rows += [Text(notice), Row(Button("Accept the change", accept, id=str(path)))]
        return Column(*rows) if rows else None

    @classmethod
    @action
    async def accept(cls, shared: dict[str, Any], arrows: Sequence[Self], path: str = "") -> list[dict[str, Any]]:
        """Accept the changes that wait, to one file or to all. Gives the rules that are let go."""
        accepted = await accepting.accept(Path(shared["folder"]), path) if "folder" in shared else []
        for arrow in arrows:
            for change in accepted:
                if Path(change["path"]) in arrow._files.held():
                    arrow.record("accepted", f"the change to {change['path']}")
                    arrow._activity.forget_background()
            arrow._files.reload()
        return accepted

    def answers(self, event: type[Event]) -> bool:
        if self._book.loading or self._system_prompt.missing:
            return True
        if event is ToolCalled and self._guards:  # a call has to be known before it can change a rules file
            return True
        if event is FilesChanged and self._watches_edits:  # in the history, a change must come before its call's result
            return True
        return not self._book.acts_at.isdisjoint(_WHENS.get(event, ()))

    async def started(self, event: Started) -> list[Effect]:
        if event.source == "clear":
            self._history = History()
            self.state["history"] = {}
        return await self._answer(event, [Facts("start")])

    async def compacted(self, event: Compacted) -> list[Effect]:
        return await self._answer(event, [Facts("start")])

    async def subagent_started(self, event: SubagentStarted) -> list[Effect]:
        self._started.add(event.subagent)
        return await self._answer(event, [Facts("start")])

    async def subagent_ended(self, event: SubagentEnded) -> None:
        self._started.discard(event.subagent)
        self._activity.rested(event.subagent)

    async def prompted(self, event: Prompted) -> list[Effect]:
        # Rules for the start speak once in a context, so an arrow that is drawn later catches up here.
        moment = [Facts("start")]
        if event.by_person:
            moment.append(Facts("prompt", text=event.text))
        return await self._answer(event, moment)

    async def tool_called(self, event: ToolCalled) -> list[Effect]:
        return await self._answer(event, self._moment_of(event))

    async def tool_finished(self, event: ToolFinished) -> list[Effect]:
        self._activity.finished(event)
        return await self._answer(event, self._moment_of(event))

    async def files_changed(self, event: FilesChanged) -> list[Effect]:
        if event.by != "self" or not (self._watches_edits or "file_changed" in self._book.acts_at):
            return []
        moment = await asyncio.to_thread(moments.of_changes, event.changes, self.agent.root)
        if self._watches_edits:
            as_calls = [replace(facts, when="after_tool") for facts in moment]
            self._note((await self._book.find_off_thread(as_calls, self._history.seen)).watches)
        return await self._answer(event, moment)

    async def turn_ended(self, event: TurnEnded) -> list[Effect]:
        self._activity.rested(None)
        if not self.agent.sent_back:
            self._sent_back.clear()
        return await self._answer(event, [Facts("turn_end", text=event.answer)] if event.reason == "answer" else [])

    def explain(self, event: Event) -> Iterable[str]:
        if not isinstance(event, ToolCalled | ToolFinished):
            return ()
        taken = (one for *about, one in reversed(self._snapshots) if about == [event.call.id, event.handler])
        snapshot = next(taken, Snapshot(self._book.rulesets, self._history.seen, {}))
        moment = moments.with_shell_writes(self._moment_of(event))
        return list(snapshot.lines([replace(facts, site=None) for facts in moment]))

    def labels(self) -> dict[str, str]:
        """For `plugloom replay`: the rule behind each reason that this arrow can give."""
        return {_effect(rule, False).reason: rule.name for rule in self._book.rules}

    def _moment_of(self, event: ToolCalled | ToolFinished) -> list[Facts]:
        cwd = (isinstance(event, ToolCalled) and event.cwd) or self.agent.cwd
        # A conversation that is replayed was never launched, and its files have changed since.
        site = Site(cwd, self.agent.root) if self.agent.started else None
        return [replace(facts, site=site, root=self.agent.root) for facts in moments.of_call(event)]

    async def _answer(self, event: Event, moment: list[Facts]) -> list[Effect]:
        self._files.follow_cd()
        for facts in moment:
            facts.tests = moments.states_of(self.agent.tests)
        if self._book.is_quick(moment):
            return self._decide(event, moment, self._book.find(moment, self._history.seen))
        found = await self._book.find_off_thread(moment, self._history.seen)
        if isinstance(event, ToolCalled) and self._book.loading and not self._book.sources:
            return [Block("The rules that this call must pass are still loading. Make the call again.")]
        return self._decide(event, moment, found)

    def _decide(self, event: Event, moment: list[Facts], found: Found) -> list[Effect]:
        matched = self._fire(list(found.rules), event.subagent)
        if isinstance(event, ToolFinished | ToolCalled):
            snapshot = Snapshot(self._book.rulesets, self._history.seen, matched, moment[0].findings)
            self._snapshots.append((event.call.id, event.handler, snapshot))
        if isinstance(event, ToolCalled) and event.verdict != "deny" and not any(map(self._refuses, matched)):
            self._activity.began(event.call, event.subagent)
        if found.cut_off:
            self.record("cut off", "matching took too long, so some rules were not tested")
        if found.watches:
            self._note(found.watches)
        effects = self._effects({rule: facts for rule, facts in found.rules.items() if not matched[rule]})
        if event.subagent is not None or not self.options.system_prompt:
            return effects
        due = self._system_prompt.missing and not self._book.loading
        again = self._system_prompt.again(_effect(rule, True) for rule in self._book.rules) if due else []
        self._system_prompt.add(effects)
        return [*again, *effects]

    def _effects(self, firing: dict[Rule, Facts]) -> list[Effect]:
        effects: dict[object, Effect] = {}
        for rule in sorted(firing, key=lambda rule: TARGETS.index(rule.target)):
            effect = _effect(rule, self.options.system_prompt, self._remark(rule, firing[rule]))
            said = (effect.text, effect.where) if isinstance(effect, Tell) else effect
            if effects.setdefault(said, effect) is not effect:
                self.record("repeat", effect.reason)  # it fired, but another rule says just the same
        return list(effects.values())

    def _remark(self, rule: Rule, facts: Facts) -> str:
        """What the model is told besides the rule's message, so that it can find a way that is allowed."""
        if facts.site is None:
            return ""
        if doubt := rule.doubt(facts):
            return f"The command holds this rule's words, and cannot be read in full: {doubt}."
        return rule.finding(facts)

    def _fire(self, rules: Sequence[Rule], subagent: str | None) -> dict[Rule, str]:
        """Start the cooldowns of the rules that may speak, and say what holds back each of the others."""
        clock = Clock(subagent or "", self.agent.context_of(subagent), self.agent.steps_of(subagent))
        refused = any(self._refuses(rule) and rule.when == "before_tool" for rule in rules)
        matched: dict[Rule, str] = {}
        for rule in rules:
            if not rule.blocks:
                matched[rule] = "another rule blocked the call" if refused else self._cooldowns.wait(rule, clock)
                if not matched[rule]:
                    self._cooldowns.start(rule, clock)
                    self.state["cooldowns"] = self._cooldowns.speakers
            elif rule.when == "turn_end" and self._awaits_subagent():
                matched[rule] = "a subagent is still at work"
            else:
                self._sent_back[key(rule)] += rule.when == "turn_end"
                spent = rule.when == "turn_end" and self._sent_back[key(rule)] > rule.max_times
                matched[rule] = "it has sent the agent back often enough" if spent else ""
            self.debug("%s matches: %s", rule.name, matched[rule] or "fires")
        return matched

    def _refuses(self, rule: Rule) -> bool:
        """A call that is put to the person may yet run."""
        return rule.blocks and not (rule.asks and self.agent.can(Capability.DIALOG))

    def _awaits_subagent(self) -> bool:
        """Only for one whose start was seen, as the end of any other may go unseen too."""
        running = (sub for sub in self.agent.subagents.values() if sub.ended is None)
        seen = (sub for sub in running if sub.kind or sub.description or sub.id in self._started)
        return any(self.now() - sub.active < _SUBAGENT_SILENCE for sub in seen)

    def _note(self, watches: Sequence[Rule]) -> None:
        self._history = History(dict(self._history.seen))  # earlier decisions keep the history that they saw
        self._history.note(watches)
        self.state["history"] = self._history.seen

    def _rules_changed(self) -> None:
        rules = self._book.rules
        blocking = {rule.when for rule in rules if rule.blocks}
        self._guards = bool(blocking)
        self.result_words = self._book.words
        watched = [watch.tools for rule in rules for watch in rule.watches]
        self._watches_edits = any(not tools or tools & {"Edit", "Write"} for tools in watched)
        self.follows_files = self._watches_edits or any(
            rule.reads_tests or rule.when == "file_changed" for rule in rules
        )
        wanted = {
            Capability.BLOCK: "before_tool" in blocking,
            Capability.DIALOG: any(rule.asks for rule in rules),
            Capability.CONTINUE: "turn_end" in blocking,
            Capability.SYSTEM_PROMPT: self.options.system_prompt,
        }
        self.wants = [capability for capability, is_wanted in wanted.items() if is_wanted]
        known = set(self.state.get("watched", []))
        watches = {watch.name: watch for rule in rules for watch in rule.watches}
        self.state["watched"] = sorted(watches)
        if watches.keys() - known and self.agent.steps:
            self.spawn(self._catch_up(Index(list(watches.values()))))  # all, as it is their order that counts

    async def _catch_up(self, watches: Index) -> None:
        """Show the conversation so far to rules that came late, where the CLI lets it be read."""
        with suppress(Unavailable):
            past = moments.of_messages(await self.agent.messages(last=500))
            for matching in await asyncio.to_thread(lambda: list(filter(None, map(watches.matches, past)))):
                self._note(matching)


def _effect(rule: Rule, system_prompt: bool, remark: str = "") -> Tell | Block | Ask:
    message = f"{rule.message} {remark}" if remark else rule.message
    if rule.asks:
        return Ask(f"[{rule.name}] {message}")
    if rule.blocks:
        return Block(f"[{rule.name}] {message}")
    return Tell(message, rule.name, _IN_SYSTEM_PROMPT.get(rule.target, "next") if system_prompt else "next")
