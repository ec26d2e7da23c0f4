"""Terse answers. The idea is from Julius Brussee's caveman."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from plugloom import (
    Capability,
    Column,
    Event,
    OwnHook,
    Partly,
    Plugin,
    Prompted,
    Table,
    Tell,
    Text,
    ToolCalled,
    View,
    Why,
    estimate_tokens,
)

from . import texts, upstream, words


class Caveman(Plugin):
    """Terse answers: no pleasantries, hedging or recaps. Code, commands and warnings stay exact."""

    title = "Caveman"
    needs = (Capability.TELL,)

    class Options(BaseModel):
        level: Literal["lite", "full", "ultra", "wenyan-lite", "wenyan-full", "wenyan", "wenyan-ultra"] = Field(
            "full", description="How terse. The wenyan levels answer in classical Chinese."
        )
        file: Path | None = Field(None, description="A caveman SKILL.md to use. By default an installed one is found.")
        builtin: bool = Field(False, description="Use the short built-in rules even if caveman's own are installed.")

    def connected(self) -> None:
        self._level = "wenyan-full" if self.options.level == "wenyan" else self.options.level
        if self.state.get("asked_since") == self.since:  # drawing the arrow again overrules the prompt
            self._level = self.state["asked"]
        self._told_to_stop = False
        self._load()
        if self.options.file:
            self.watch(self.options.file, self._load)

    def prompted(self, event: Prompted) -> Tell | None:
        if not event.by_person or event.subagent or self._upstream_hook():
            return None
        if words.end_the_mode(event.text, self._rules):
            self._told_to_stop = True
            self.remove("you said so in a prompt")
            self.agent.toast("Caveman is off.")
            return Tell(texts.BACK_TO_NORMAL, "back to normal")
        if level := words.level_asked_for(event.text):
            self._level = level
            self.state.update(asked=level, asked_since=self.since)
            self._load()
        told = f"{self.agent.context} {zlib.crc32(self._rules.encode())}"
        if self.state.get("told") == told:
            tell = Tell(texts.reminder(self._level), f"reminder, level {self._level}")
        else:
            tell = Tell(self._rules, f"{self._source} rules, level {self._level}")
        self.state["told"] = told
        self.state["tokens"] = self.state.get("tokens", 0) + estimate_tokens(tell.text)
        return tell

    def disconnected(self, why: Why) -> None:
        if why != "removed" or self._told_to_stop:
            return
        if "told" in self.state or not self._upstream_hook():
            self.agent.tell_next(texts.BACK_TO_NORMAL, "back to normal")

    def problem(self) -> str | None:
        if hook := self._upstream_hook():
            return Partly(f"Caveman's own hooks are active ({hook.source}), so this arrow adds nothing to them.")
        return self._trouble

    def note(self) -> str | None:
        if self.state.get("asked_since") == self.since:
            return f"You asked for level {self._level} in a prompt."
        return None

    def explain(self, event: Event) -> Iterable[str]:
        if isinstance(event, ToolCalled):
            yield self.problem() or f"it acts only on your prompts: level {self._level}, {self._source} rules"

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View | None:
        if not arrows:
            return None
        rows = [(one.agent.name, one._level, one._source, f"{one.state.get('tokens', 0):,}") for one in arrows]
        return Column(
            Table(("agent", "level", "rules", "tokens added"), rows),
            Text("Tokens are an estimate. What was added stays in the conversation.", dim=True),
        )

    def _load(self) -> None:
        self._rules, self._source = texts.rules(self._level), "built-in"
        self._trouble: str | None = None
        file = self.options.file
        if file is None and not self.options.builtin:
            file = upstream.installed(self.agent.env, self.agent.root)
        if file is not None:
            try:
                self._rules, self._source = upstream.rules(file, self._level), "upstream"
            except (OSError, ValueError) as error:
                why = getattr(error, "strerror", None) or error
                self._trouble = Partly(f"{file}: {why}. The built-in rules are used.")

    def _upstream_hook(self) -> OwnHook | None:
        def is_upstream(hook: OwnHook) -> bool:
            return "caveman" in hook.command.lower() or hook.source.partition("@")[0] == "caveman"

        return next(filter(is_upstream, self.agent.own_hooks()), None)
