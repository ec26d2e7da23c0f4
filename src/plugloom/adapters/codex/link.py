"""One Codex agent."""

from plugloom.adapters.common.base import Adapter, Launch
from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks.encoder import claude_style, context
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.model import events as ev
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.effects import Tell
from plugloom.model.inbox import Response
from plugloom.runtime.agent import Agent
from plugloom.runtime.board import Board

from . import config
from .calls import TOOLS
from .decoder import CodexDecoder
from .rules import CodexRules

REMOTE = (Capability.ANSWER, Capability.PROMPT, Capability.INTERRUPT)
"""What takes the app-server."""


class CodexLink(HookLink):
    decoder: CodexDecoder
    decoder_type, rules_type = CodexDecoder, CodexRules
    encoder = claude_style(TOOLS).with_rows({(ev.Noted, Tell): context})
    speaks_on = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    tell_limit, output_limit = 9_000, 40_000

    def __init__(self, adapter: Adapter, board: Board, agent: Agent, launch: Launch) -> None:
        super().__init__(adapter, board, agent, launch)
        self._server = self.decoder.server
        self._connection = board.start(self._server.run()) if launch.notes.app_server else None

    def support(self, capability: Capability) -> Support:
        if capability in REMOTE and self.launch.notes.app_server:
            return LIVE
        return super().support(capability)

    def why_no_answer(self, asked: ev.PermissionAsked) -> str | None:
        if not asked.dialog:
            return "Of Codex's dialogs, the inbox answers commands, patches and questions."
        return None

    async def answer(self, asked: ev.PermissionAsked, response: Response) -> bool:
        await self.decoder.follow_threads()
        return await self._server.answer(asked.dialog, yes=response.yes, picked=[*map(list, response.picked)])

    async def say(self, text: str) -> None:
        await self._server.say(self.agent.session, text)

    async def interrupt(self) -> None:
        turn = self.decoder.turn_id or self.decoder.transcripts.reader().context.get("turn_id", "")
        await self._server.interrupt(self.agent.session, turn)

    def close(self) -> None:
        super().close()
        if self._connection:
            self._connection.cancel()

    def asks_for_trust(self) -> bool:
        if config.GRAMMAR.first_word(self.launch.args) in config.HEADLESS:
            return False
        projects = section(Files().toml(config.home(self.launch) / "config.toml"), "projects")
        given = section(config.overrides(self.launch.args), "projects")
        folders = (self.agent.cwd, self.agent.root, self.agent.project)
        return not any(str(folder) in projects or str(folder) in given for folder in folders)
