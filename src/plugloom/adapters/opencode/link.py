"""One OpenCode or Kilo Code agent."""

from collections.abc import Sequence
from pathlib import Path

from plugloom.adapters.common.bridge.encoder import bridge_encoder, text
from plugloom.adapters.common.bridge.link import BridgeLink
from plugloom.model import events as ev
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.effects import Ask, Tell
from plugloom.model.rules import Ruling
from plugloom.runtime.link import Message, OwnHook

from .calls import TOOLS
from .decoder import OpenCodeDecoder
from .rules import OpenCodeRules


class OpenCodeLink(BridgeLink):
    decoder: OpenCodeDecoder
    rules: OpenCodeRules
    decoder_type, rules_type = OpenCodeDecoder, OpenCodeRules
    encoder = bridge_encoder(TOOLS).without((ev.ToolCalled, Ask)).with_rows({(ev.SubagentStarted, Tell): text})
    output_limit = 50 * 1024

    def support(self, capability: Capability) -> Support:
        if capability in self.launch.notes.lacks:
            return super().support(capability)
        if capability is Capability.APPROVE and self.launch.notes.headless:
            note = f"`{self.adapter.name} run` takes this as `--auto`, which cannot expire."
            return Support("partly" if capability in self.launch.wanted else "launch", note, lasting=True)
        if capability in (Capability.ANSWER, Capability.PROMPT) and self.launch.notes.headless:
            return Support("no", f"`{self.adapter.name} run` shows no dialog, and takes no further prompt.")
        if capability is Capability.PROMPT:  # only our part of the terminal knows which conversation it shows
            return super().support(Capability.DRAW)
        if capability is Capability.REWRITE and self.agent.unattended:
            return LIVE
        return super().support(capability)

    async def ruling(self, call: ev.ToolCall, cwd: Path | None) -> Ruling:
        if await self.decoder.is_ruled_after_all(call):
            return Ruling("ask", "one of your own rules asks")
        return await super().ruling(call, cwd)

    def flag_ruling(self, event: ev.ToolCalled) -> Ruling:
        return self.rules.missed_by_auto(event.call, event.cwd or self.agent.cwd)

    def no_rewrite(self, original: ev.ToolCalled, rewritten: ev.ToolCall) -> str | None:
        return "a patch cannot be rewritten" if original.call.parts else None

    def why_no_answer(self, asked: ev.PermissionAsked) -> str | None:
        if asked.dialog in self.decoder.only_in_terminal:
            return f"{self.adapter.title} takes the answer to this dialog only there."
        return super().why_no_answer(asked)

    def refusal_takes_text(self, asked: ev.PermissionAsked) -> bool:
        return asked.call.tool != "AskUserQuestion"

    def readable_folder(self) -> Path:
        """Where the CLI keeps the results that it has cut."""
        data = self.launch.env.get("XDG_DATA_HOME") or self.launch.home / ".local/share"
        return Path(data, self.adapter.name, "tool-output")

    def own_hooks(self) -> Sequence[OwnHook]:
        """They run before the bridge, so they never see a rewrite."""
        return [OwnHook(None, plugin, plugin) for plugin in self.decoder.plugins]

    async def messages(self, subagent: str | None, last: int) -> Sequence[Message]:
        if not (session := subagent or self.agent.session) or last <= 0:
            return []
        said = await self.channel.perform("messages", {"session": session, "last": last + 1})
        return [message for one in said for message in self.decoder.calls.messages(one)][-last:]
