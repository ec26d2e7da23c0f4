"""One pi agent."""

import os
from collections.abc import Sequence
from pathlib import Path

from plugloom.adapters.common.bridge.encoder import bridge_encoder
from plugloom.adapters.common.bridge.link import BridgeLink
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.effects import Approve, Block
from plugloom.runtime.link import Message, OwnHook

from . import calls, trust
from .decoder import PiDecoder

BRIDGE = Path(__file__).with_name("plugloom.js")
_NEED_A_TERMINAL = (Capability.CONTINUE, Capability.DRAW, Capability.TOAST, Capability.FILL, Capability.PROMPT)


class PiLink(BridgeLink):
    decoder: PiDecoder
    decoder_type = PiDecoder
    encoder = bridge_encoder(calls.TOOLS).without((ev.PermissionAsked, Approve), (ev.PermissionAsked, Block))
    output_limit = 50 * 1024

    def support(self, capability: Capability) -> Support:
        if capability in _NEED_A_TERMINAL and self.is_headless():
            return Support("no", "This needs pi's terminal interface.")
        if capability is Capability.REWRITE and self.channel.heard and (doubt := self._doubt()):
            return Support("no", doubt)
        return super().support(capability)

    def no_rewrite(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> str | None:
        if original.call.id in self.decoder.scripted:
            return "a script made this call, and may depend on the form of its result"
        if rewritten.tool == "Edit" and set(calls.TOOLS.changes(original.call, rewritten.args)) - {"path"}:
            return "the text of an edit cannot be rewritten"
        return None

    def no_replace(self, event: ev.ToolFinished) -> str | None:
        if event.call.id in self.decoder.scripted:
            return "the result goes to a script, not to the model"
        return None

    def readable_folder(self) -> Path:
        return self.launch.folder / "results"

    def asks_for_trust(self) -> bool:
        return trust.asks_for_trust(self.launch)

    def own_hooks(self) -> Sequence[OwnHook]:
        guards = self.decoder.guards
        paths = (extension["path"] for extension in self.decoder.extensions or ())
        return [OwnHook(ev.ToolCalled if path in guards else None, path, path, path in guards) for path in paths]

    async def draft(self) -> str:
        return str(await self.channel.perform("draft")) if self.agent.can(Capability.FILL) else ""

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        if subagent is not None or last <= 0:
            return []
        return list(calls.messages(await self.channel.perform("messages", {"last": last}), self.agent.cwd))

    def _doubt(self) -> str:
        """Why a rewrite might get past the person, if it might."""
        if self.decoder.extensions is None:
            return "This version of pi does not tell whether an extension of yours checks tool calls."
        if guards := self.decoder.guards:
            name = os.path.join(*Path(guards[0]).parts[-2:])
            return f"Your extension {name} checks tool calls, and would be shown the rewrite in place of the original."
        return ""
