"""The Reminders plugin: runs an arrow's rules on its agent's events."""

import asyncio
import re
from collections import Counter, deque
from collections.abc import Coroutine, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal

from plugloom import (
    Block,
    Capability,
    Compacted,
    Effect,
    Event,
    Partly,
    Prompted,
    Started,
    Tell,
    ToolCalled,
    ToolFinished,
    TurnEnded,
    Unavailable,
)

from . import moments, options, sources
from .editor import Editor
from .explaining import Decision
from .matching.facts import Facts
from .matching.index import Index
from .memory import Clock, Cooldowns, History, key
from .rule import TARGETS, Rule
from .rulebook import NOTHING, Found, Rulebook
from .standing import Standing

Answer = list[Effect] | Coroutine[Any, Any, list[Effect] | None] | None

_DECISIONS_KEPT = 60
_HOOKIFY = re.compile(r"(?:^|[/\s])hookify(?:[@/]|$)")
_IN_SYSTEM_PROMPT: dict[str, Literal["system_start", "system_end"]] = {
    "system": "system_start",
    "suffix_system": "system_end",
}
_WHENS: dict[type[Event], set[str]] = {
    Started: {"start"},
    Compacted: {"start"},
    Prompted: {"start", "prompt"},
    ToolCalled: {"before_tool"},
    ToolFinished: {"after_tool"},
    TurnEnded: {"turn_end"},
}


class Reminders(Editor):
    """Rules that remind the model, warn it or stop it: at a prompt, around a tool call, or at the end of a turn."""

    title = "Reminders"
    needs = (Capability.EVENTS, Capability.TELL)
    cli = "plugloom.plugins.reminders.cli:app"
    Options = options.Options
    options: options.Options

    async def connected(self) -> None:
        self._decisions: deque[tuple[str, str, Decision]] = deque(maxlen=_DECISIONS_KEPT)
        self._sent_back: Counter[str] = Counter()
        self._history = History(self.state.get("history", {}))
        self._cooldowns = Cooldowns(self.state.get("cooldowns", {}))
        self._standing = Standing(self)
        hooks = self.agent.own_hooks() if self.options.hookify == "auto" else ()
        self._left_to_hookify = any(_HOOKIFY.search(text) for hook in hooks for text in (hook.source, hook.command))
        hookify = self.options.hookify != "off" and not self._left_to_hookify
        places = sources.Places(self.agent.cwd, self.options.paths, self.options.inherit, hookify)
        copies, inline = self.data_dir, sources.Source(options.inline(self.options.rules))
        self._book = Rulebook(lambda: [*places.load(copies), inline], self._rules_changed)
        for path in places.watched():
            self.watch(path, self._reload)
        self._reload()
        await self._book.loaded()

    def problem(self) -> str | None:
        problems = [source.problem for source in self._book.sources if source.problem]
        has_rules = bool(self._book.rulesets)
        if problems:
            return Partly(" ".join(problems)) if has_rules else " ".join(problems)
        if has_rules:
            return None
        if self._book.loading:
            return Partly("The rules are loading.")
        left = "hookify runs its own rules here. " * self._left_to_hookify
        return Partly(f"{left}There are no rules yet: try `plugloom reminders add`, or give file= or packs=.")

    def answers(self, event: type[Event]) -> bool:
        return bool(self._book.loading or self._standing.missing) or not self._book.acts_at.isdisjoint(
            _WHENS.get(event, ())
        )

    def started(self, event: Started) -> Answer:
        if event.source == "clear":
            self._history = History()
            self.state["history"] = {}
        return self._answer(event, [Facts("start")])

    def compacted(self, event: Compacted) -> Answer:
        return self._answer(event, [Facts("start")])

    def prompted(self, event: Prompted) -> Answer:
        # Rules for the start speak once in a context, so an arrow that is drawn later catches up here.
        return self._answer(event, [Facts("start"), *([Facts("prompt", text=event.text)] if event.by_person else [])])

    def tool_called(self, event: ToolCalled) -> Answer:
        if "before_tool" not in self._book.whens and not self._book.loading:
            return None
        return self._answer(event, moments.of_call(event))

    def tool_finished(self, event: ToolFinished) -> Answer:
        return self._answer(event, moments.of_call(event))

    def turn_ended(self, event: TurnEnded) -> Answer:
        if not self.agent.sent_back:
            self._sent_back.clear()
        return self._answer(event, [Facts("turn_end", text=event.answer)] if event.reason == "answer" else [])

    def explain(self, event: Event) -> Iterable[str]:
        if not isinstance(event, ToolCalled | ToolFinished):
            return ()
        made = (one for *about, one in reversed(self._decisions) if about == [event.call.id, event.handler])
        return list(next(made, Decision(self._book.rulesets, self._history.seen, {})).lines(moments.of_call(event)))

    def labels(self) -> dict[str, str]:
        """For `plugloom replay`: the rule behind each reason that this arrow can give."""
        return {_effect(rule, False).reason: rule.name for rule in self._book.rules}

    def _answer(self, event: Event, facts: list[Facts]) -> Answer:
        if self._book.is_quick(facts):
            return self._decide(event, self._book.find(facts, self._history.seen))
        return self._answer_later(event, facts)

    async def _answer_later(self, event: Event, facts: list[Facts]) -> list[Effect] | None:
        return self._decide(event, await self._book.find_off_thread(facts, self._history.seen))

    def _decide(self, event: Event, found: Found) -> list[Effect] | None:
        matched = self._fire(found.rules, event.subagent) if found.rules else {}
        if isinstance(event, (ToolFinished, ToolCalled)):
            decision = Decision(self._book.rulesets, self._history.seen, matched)
            self._decisions.append((event.call.id, event.handler, decision))
        if found is NOTHING and not self._standing.missing:
            return None
        if found.cut_off:
            self.record("cut off", "matching a long text took too long, so some rules were not tested on it")
        if found.watches:
            self._note(found.watches)
        effects: dict[object, Effect] = {}
        for rule in sorted(matched, key=lambda rule: TARGETS.index(rule.target)):
            effect = _effect(rule, self.options.system_prompt)
            said = (effect.text, effect.where) if isinstance(effect, Tell) else effect
            if not matched[rule] and effects.setdefault(said, effect) is not effect:
                self.record("repeat", effect.reason)  # it fired, but another rule says just the same
        if event.subagent is not None or not self.options.system_prompt:
            return list(effects.values())
        due = self._standing.missing and not self._book.loading
        again = self._standing.again(_effect(rule, True) for rule in self._book.rules) if due else []
        self._standing.add(effects.values())
        return [*again, *effects.values()]

    def _fire(self, rules: Sequence[Rule], subagent: str | None) -> dict[Rule, str]:
        """Start the cooldowns of the rules that may speak, and say what holds back each of the others."""
        clock = Clock(subagent or "", self.agent.context_of(subagent), self.agent.steps_of(subagent))
        refused = any(rule.blocks and rule.when == "before_tool" for rule in rules)
        matched: dict[Rule, str] = {}
        for rule in dict.fromkeys(rules):
            if not rule.blocks:
                matched[rule] = "another rule blocked the call" if refused else self._cooldowns.wait(rule, clock)
                if not matched[rule]:
                    self._cooldowns.start(rule, clock)
                    self.state["cooldowns"] = self._cooldowns.speakers
            else:
                self._sent_back[key(rule)] += rule.when == "turn_end"
                spent = rule.when == "turn_end" and self._sent_back[key(rule)] > rule.max_times
                matched[rule] = "it has sent the agent back often enough" if spent else ""
            self.debug("%s matches: %s", rule.name, matched[rule] or "fires")
        return matched

    def _note(self, watches: Sequence[Rule]) -> None:
        self._history = History(dict(self._history.seen))  # earlier decisions keep the history that they saw
        self._history.note(watches)
        self.state["history"] = self._history.seen

    def _reload(self) -> None:
        self._book.reload()
        self.spawn(self._book.loaded(None))

    def _rules_changed(self) -> None:
        rules = self._book.rules
        blocking = {rule.when for rule in rules if rule.blocks}
        wanted = {
            Capability.BLOCK: "before_tool" in blocking,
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


def _effect(rule: Rule, system_prompt: bool) -> Tell | Block:
    if rule.blocks:
        return Block(f"[{rule.name}] {rule.message}")
    return Tell(rule.message, rule.name, _IN_SYSTEM_PROMPT.get(rule.target, "next") if system_prompt else "next")
