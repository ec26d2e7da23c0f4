"""One Droid agent."""

from plugloom.adapters.common import trusted_folders
from plugloom.adapters.common.base import Adapter, Launch
from plugloom.adapters.common.encoder import Encoder
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks.encoder import block, context, deny
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.adapters.common.records import Json
from plugloom.model import events as ev
from plugloom.model.capabilities import Capability, Support
from plugloom.model.decide import Decision
from plugloom.model.effects import Block, Tell
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from .decoder import DroidDecoder
from .transcript import lower_autonomy

_HOOK_FILES = ("settings.json", "settings.local.json", "hooks.json", "hooks/hooks.json")


def _stop(event: ev.Event, decision: Decision) -> Json:
    return {"continue": False, "stopReason": decision.block}


class DroidLink(HookLink):
    decoder_type = DroidDecoder
    encoder = Encoder(
        {
            (ev.Prompted, Tell): context,
            (ev.Prompted, Block): _stop,
            (ev.ToolCalled, Block): deny,
            (ev.ToolFinished, Tell): context,
            (ev.TurnEnded, Block): block,
        }
    )
    announces = True

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        self._no_text_with_prompts = ""
        if not launch.terminal:
            self._no_text_with_prompts = "`droid exec` reports no prompts"
        elif _has_prompt_hook(launch):
            self._no_text_with_prompts = "Droid takes only one hook's text with a prompt, and you have such a hook"
        if self._no_text_with_prompts:
            self.encoder = self.encoder.without((ev.Prompted, Tell))
        super().__init__(adapter, board, agent, launch)

    def support(self, capability: Capability) -> Support:
        if capability is Capability.TELL and self._no_text_with_prompts:
            return Support("partly", f"{self._no_text_with_prompts}, so text comes only with a tool's result.")
        return super().support(capability)

    def output(self, event: str, reply: Json, text: str) -> Json | bytes | None:
        """Droid draws a line for each hook that does not ask it not to."""
        return super().output(event, reply | {"suppressOutput": True}, text)

    def asks_for_trust(self) -> bool:
        settings = Files().json(self.launch.cli_folder("", ".factory") / "settings.json", comments=True)
        is_exec = self.adapter.grammar.first_word(self.launch.args) == "exec"
        return not is_exec and not trusted_folders.covers(section(settings, "trustedFolders"), self.launch.cwd)

    def close(self) -> None:
        super().close()
        if Capability.APPROVE in self.launch.wanted and self.agent.transcript:
            try:
                lower_autonomy(self.agent.transcript)
            except OSError as error:
                self.record("warning", f"Droid may resume on high autonomy: {error.filename}: {error.strerror}.")


def _has_prompt_hook(launch: Launch) -> bool:
    folders = launch.cli_folder("", ".factory"), *(folder / ".factory" for folder in (launch.cwd, *launch.cwd.parents))
    return any(b"UserPromptSubmit" in Files().read(folder / name) for folder in folders for name in _HOOK_FILES)
