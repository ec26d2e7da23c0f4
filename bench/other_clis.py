"""A tool call in the real Codex, Qwen Code, Gemini CLI, Copilot CLI and OpenCode. BENCH_CLIS chooses among them."""

import os
from functools import partial

from .calls import EVERY_CARD, Setup, compare

CLIS = os.environ.get("BENCH_CLIS", "codex qwen gemini copilot opencode").split()
AS_IT_COMES = {"qwen": {"tools": {"shell": {"enableInteractiveShell": False}}}}
FIRED_FOR_A_CALL = {
    "qwen": ("PreToolUse", "PostToolUse", "PostToolBatch", "UserPromptSubmit"),
    "gemini": ("BeforeTool", "AfterTool"),
}
"""The shell's `:` on each hook that plugloom needs shows the least that command hooks can cost."""


def setups(cli, stack):
    settings = AS_IT_COMES.get(cli, {})
    setup = partial(Setup, stack, cli, settings=settings)
    empty = {event: [{"hooks": [{"type": "command", "command": ":"}]}] for event in FIRED_FOR_A_CALL.get(cli, ())}
    return {
        f"{cli}, no hooks": setup(),
        **({f"{cli}, hooks that do nothing": setup(settings=settings | {"hooks": empty})} if empty else {}),
        f"{cli}, plugloom, no arrows": setup(cards=()),
        f"{cli}, plugloom, every card": setup(cards=EVERY_CARD),
    }


def main():
    for cli in CLIS:
        compare(partial(setups, cli))
