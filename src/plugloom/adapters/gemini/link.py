"""One Gemini CLI agent."""

from plugloom.adapters.common.encoder import Encoder
from plugloom.adapters.common.hooks.encoder import context, specific
from plugloom.adapters.common.hooks.link import HookLink
from plugloom.adapters.common.records import Json
from plugloom.model import events as ev
from plugloom.model.decide import Decision
from plugloom.model.effects import Ask, Block, Rewrite, Tell
from plugloom.model.rules import Ruling

from . import settings
from .decoder import GeminiDecoder
from .overlay import Overlay
from .rules import GeminiRules
from .transcript import TOOLS


def _deny(event: ev.Event, decision: Decision) -> Json:
    return {"decision": "deny", "reason": decision.block}


def _ask(event: ev.Event, decision: Decision) -> Json:
    return {"decision": "ask", "systemMessage": decision.ask}


def _rewrite(event: ev.ToolCalled, decision: Decision) -> Json:
    return specific(tool_input=TOOLS.whole_input(event.call, decision.rewrite))


class GeminiLink(HookLink):
    rules: GeminiRules
    decoder_type, rules_type = GeminiDecoder, GeminiRules
    encoder = Encoder(
        {
            (ev.Prompted, Tell): context,
            (ev.Prompted, Block): _deny,
            (ev.ToolCalled, Block): _deny,
            (ev.ToolCalled, Ask): _ask,
            (ev.ToolCalled, Rewrite): _rewrite,
            (ev.ToolFinished, Tell): context,
            (ev.TurnEnded, Block): _deny,
        }
    )
    speaks_on = tuple(GeminiDecoder.aliases)
    announces = True
    starts_untrusted = True
    output_limit = 40_000
    no_dialog_after = ("deny", "unsure")
    """A hook's "ask" replaces a deny, so a policy that may deny the call is reason enough."""

    def flag_ruling(self, event: ev.ToolCalled) -> Ruling:
        return self.rules.missed_by_yolo(event.call, event.cwd or self.agent.cwd)

    def close(self) -> None:
        super().close()
        Overlay(self.launch).hand_back()

    def asks_for_trust(self) -> bool:
        return settings.asks_for_trust(self.launch)
