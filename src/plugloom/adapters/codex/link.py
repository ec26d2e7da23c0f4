"""One Codex agent."""

from plugloom.adapters.common.files import Files, section
from plugloom.adapters.common.hooks.encoder import claude_style, context
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.model import events as ev
from plugloom.model.effects import Tell

from . import config
from .calls import TOOLS
from .decoder import CodexDecoder
from .rules import CodexRules


class CodexLink(HookLink):
    decoder_type, rules_type = CodexDecoder, CodexRules
    encoder = claude_style(TOOLS).with_rows({(ev.Noted, Tell): context})
    speaks_on = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    tell_limit, output_limit = 9_000, 40_000

    def asks_for_trust(self) -> bool:
        if config.GRAMMAR.values(self.launch.args, "")[:1] in (["exec"], ["e"], ["review"]):
            return False
        projects = section(Files().toml(config.home(self.launch) / "config.toml"), "projects")
        given = section(config.overrides(self.launch.args), "projects")
        folders = (self.agent.cwd, self.agent.root, self.agent.project)
        return not any(str(folder) in projects or str(folder) in given for folder in folders)
