"""One Copilot CLI agent. Its hooks' replies are flat."""

from pathlib import Path

import orjson

from plugloom.adapters.common.encoder import Encoder, replacement
from plugloom.adapters.common.hooks.encoder import block
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.adapters.common.records import Json
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.effects import Approve, Ask, Block, Replace, Rewrite, Tell

from . import settings
from .decoder import SHELL_END, CopilotDecoder
from .rules import CopilotRules
from .transcript import TOOLS


def progress(text: str) -> Json:
    return {"type": "progress", "message": text}


def _context(event: ev.Event, decision: Decision) -> Json:
    return {"additionalContext": decision.text}


def _deny(event: ev.Event, decision: Decision) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": decision.block}


def _ask(event: ev.Event, decision: Decision) -> Json:
    return {"permissionDecision": "ask", "permissionDecisionReason": decision.ask}


def _rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
    """With no allow, which would skip the deny rules."""
    return {"modifiedArgs": TOOLS.whole_input(event.call, decision.rewrite)}


def _replace(event: ev.ToolFinished, decision: Decision) -> Json:
    return {"modifiedResult": {"resultType": "success", "textResultForLlm": replacement(event, decision)}}


class CopilotLink(HookLink):
    decoder_type, rules_type = CopilotDecoder, CopilotRules
    encoder = Encoder(
        {
            (ev.Prompted, Tell): _context,
            (ev.Prompted, Block): block,
            (ev.ToolCalled, Block): _deny,
            (ev.ToolCalled, Ask): _ask,
            (ev.ToolCalled, Rewrite): _rewrite,
            (ev.PermissionAsked, Approve): lambda event, decision: {"behavior": "allow"},
            (ev.PermissionAsked, Block): lambda event, decision: {"behavior": "deny", "message": decision.block},
            (ev.ToolFinished, Tell): _context,
            (ev.ToolFinished, Replace): _replace,
            (ev.TurnEnded, Block): block,
        }
    )
    speaks_on = ("userPromptSubmitted", "preToolUse", "postToolUse", "agentStop")
    output_limit = 20_000

    def no_replace(self, event: ev.ToolFinished) -> str | None:
        """A command that exits non-zero is a success to Copilot CLI."""
        if event.status == "error" and not (event.call.command and SHELL_END.search(event.text[-400:])):
            return "Copilot CLI lets no hook change the message of a tool that failed"
        return None

    def asks_for_trust(self) -> bool:
        return settings.asks_for_trust(self.launch, self.agent.started)

    def readable_folder(self) -> Path | None:
        if "--disallow-temp-dir" in self.launch.args:
            return None
        return Path(self.launch.env.get("TMPDIR") or "/tmp")

    def output(self, event: str, reply: Json, text: str) -> bytes:
        lines = [progress(text), reply] if text else [reply]
        return b"".join(orjson.dumps(line) + b"\n" for line in lines if line)
