"""A tool call in the real Codex, Qwen Code, Gemini CLI, Copilot CLI and OpenCode. BENCH_CLIS chooses among them."""

import os
from functools import partial

from .calls import EVERY_CARD, ROUNDS, Setup, compare

CLIS = os.environ.get("BENCH_CLIS", "codex qwen gemini copilot opencode").split()
AS_IT_COMES = {"qwen": {"tools": {"shell": {"enableInteractiveShell": False}}}}


def setups(cli, stack):
    setup = partial(Setup, stack, cli, settings=AS_IT_COMES.get(cli))
    return {
        f"{cli}, no hooks": setup(),
        f"{cli}, plugloom, no arrows": setup(cards=()),
        f"{cli}, plugloom, every card": setup(cards=EVERY_CARD),
    }


def main():
    for cli in CLIS:
        compare(partial(setups, cli), rounds=min(ROUNDS, 3))
