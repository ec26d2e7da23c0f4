"""An agent as a plugin sees it."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from types import MappingProxyType
from typing import Any, NoReturn

from plugloom.model.capabilities import Capability
from plugloom.model.decide import refuse_rewrite
from plugloom.model.events import ToolCalled, ToolFinished
from plugloom.model.facts import Facts
from plugloom.model.text import one_line

from .actions import Action, Done, perform
from .context import Context
from .link import Answer, Message, OwnHook, Unavailable


class FactsView(Facts):
    """An agent's facts, always current and read-only."""

    _facts: Facts

    def __init__(self, facts: Facts) -> None:
        object.__setattr__(self, "_facts", facts)

    def __getattr__(self, name: str) -> Any:
        """It holds no facts of its own, so each one is looked up here."""
        if name not in Facts.__dataclass_fields__:
            raise AttributeError(f"An agent has no {name!r}.")
        facts = self._facts
        if name == "subagents":
            return MappingProxyType({sub.id: copy(sub) for sub in facts.subagents.values()})
        if name == "env":
            return MappingProxyType(facts.env)
        return getattr(facts, name)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"An agent is read-only. Keep {name!r} on the plugin itself, or in self.state.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Facts) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)


class AgentView(FactsView):
    """One launched CLI. It has all the members of `Facts`, always current and read-only, and these besides."""

    _context: Context

    def __init__(self, context: Context) -> None:
        super().__init__(context.facts)
        object.__setattr__(self, "_context", context)

    @property
    def unattended(self) -> bool:
        """An arrow answers its permission dialogs, as dangerous mode does."""
        return self._context.unattended

    @property
    def output_limit(self) -> int:
        """How many characters of a command's output the CLI shows the model."""
        return self._context.link.output_limit

    @property
    def readable_folder(self) -> Path | None:
        """A folder outside the project whose files the model can read with no dialog. It need not exist yet."""
        return self._context.link.readable_folder()

    def can(self, capability: Capability, *, fully: bool = False) -> bool:
        """Whether the CLI can do this now: at least in part, or `fully`."""
        return self._context.support(capability).suffices(fully=fully)

    def why_no_rewrite(self, event: ToolCalled) -> str | None:
        """Why any rewrite of this call would be refused, if that is known already. It can spare slow work."""
        return refuse_rewrite(event, approved=self.unattended)

    def why_no_replace(self, event: ToolFinished) -> str | None:
        """Why a `Replace` of this result would be refused, if it would."""
        link = self._context.link
        return link.no_replace(event) if link.can(Capability.REPLACE) else link.support(Capability.REPLACE).note

    def own_hooks(self) -> Sequence[OwnHook]:
        """The hooks that the person has in this CLI, as far as they can be seen."""
        return self._context.link.own_hooks()

    async def messages(self, subagent: str | None = None, *, last: int = 50) -> Sequence[Message]:
        """The end of its conversation, or of a subagent's. Raises `Unavailable` if it cannot be read."""
        return await self._context.link.messages(subagent, last)

    async def ask(self, prompt: str) -> Answer | None:
        """Put a side question to a fork of the conversation. None if there is none yet; may raise `Unavailable`."""
        done = await self._perform(Action("ask", prompt))
        if done.refusal is not None:
            raise Unavailable(done.refusal)
        return done.answer

    def toast(self, text: str) -> None:
        """Show the person one line. Toasts that come together are merged."""
        self._context.runner.on_loop(self._context.toast, one_line(text, 300))

    async def fill(self, text: str) -> bool:
        """Put text into the input box and send nothing. False if the CLI cannot, as under a dialog."""
        return (await self._perform(Action("fill", text))).refusal is None

    async def say(self, text: str) -> bool:
        """Send a prompt to an idle agent, as when the person has pressed a button. False if the CLI cannot."""
        return (await self._perform(Action("say", text))).refusal is None

    async def draft(self) -> str:
        """What the person has typed and not yet sent, where the CLI tells."""
        return await self._context.link.draft()

    def tell_next(self, text: str, reason: str = "") -> None:
        """Text for the model's next request, even if the arrow is gone by then. Drawing it again withdraws the text."""
        self._context.runner.on_loop(self._context.tell_next, str(text), str(reason))

    async def _perform(self, action: Action) -> Done:
        context = self._context
        done = await perform(context.facts, context.link, action)
        if done.answer or done.refusal or action.kind != "ask":  # with no conversation yet, nothing was asked
            context.record(*done.line(context.card)[1:])
        return done
