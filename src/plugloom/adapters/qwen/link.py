"""One Qwen Code agent."""

from plugloom.adapters.common.hooks.encoder import answer_no, ask, claude_style, deny, specific
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.adapters.common.records import Json
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.effects import Ask, Block, Rewrite
from plugloom.model.inbox import Response

from . import hooks, settings
from .decoder import QwenDecoder
from .rules import QwenRules
from .transcript import TOOLS


def _block_call(event: ev.ToolCalled, decision: Decision) -> Json:
    """A call that Qwen Code would ask about comes with `PermissionRequest`, which is answered in another form."""
    if event.verdict == "ask":
        return answer_no(event, decision)
    return deny(event, decision)


def _ask(event: ev.ToolCalled, decision: Decision) -> Json:
    """After `PermissionRequest` the dialog comes by itself."""
    return {} if event.verdict == "ask" else ask(event, decision)


def _rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
    return specific(decision={"behavior": "allow", "updatedInput": TOOLS.whole_input(event.call, decision.rewrite)})


class QwenLink(HookLink):
    decoder: QwenDecoder
    decoder_type, rules_type = QwenDecoder, QwenRules
    encoder = claude_style(TOOLS).with_rows(
        {(ev.ToolCalled, Block): _block_call, (ev.ToolCalled, Ask): _ask, (ev.ToolCalled, Rewrite): _rewrite}
    )
    speaks_on = ("Stop",)
    announces = True
    status_rows = 1
    output_limit = 25_000
    longest_wait = 55  # after 60 it goes on, whatever a hook's own timeout is

    def support(self, capability: Capability) -> Support:
        if capability in (Capability.APPROVE, Capability.REWRITE) and self.launch.notes.headless:
            return Support("no", "Without its terminal interface Qwen Code puts no permission to a hook.")
        return super().support(capability)

    def absence(self) -> str | None:
        """Only the hooks that come over HTTP name the conversation."""
        if absence := super().absence():
            return absence
        return hooks.NOT_REACHED if self.launch.notes.hooks_over_http and not self.agent.session else None

    def why_no_answer(self, asked: ev.PermissionAsked) -> str | None:
        if not asked.dialog:
            return "Qwen Code takes no answer to a subagent's dialog from outside."
        if asked.call.tool == "AskUserQuestion":
            return "Qwen Code takes only yes or no from outside."
        return None

    async def answer(self, asked: ev.PermissionAsked, response: Response) -> bool:
        return await self.decoder.remote.confirm(asked.dialog, allowed=response.yes)

    async def say(self, text: str) -> None:
        self.decoder.said = text
        self.decoder.remote.submit(text)

    def no_rewrite(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> str | None:
        if original.verdict != "ask":
            return "Qwen Code takes a rewrite only where it would ask"
        return None

    def asks_for_trust(self) -> bool:
        return settings.asks_for_trust(self.launch)
