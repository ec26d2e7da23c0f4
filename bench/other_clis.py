"""A tool call in the real Codex, Qwen Code and OpenCode."""

from functools import partial

from .calls import EVERY_CARD, Setup, compare

AS_IT_COMES = {"qwen": {"tools": {"shell": {"enableInteractiveShell": False}}}}


def setups(cli, stack):
    setup = partial(Setup, stack, cli, settings=AS_IT_COMES.get(cli))
    return {
        f"{cli}, no hooks": setup(),
        f"{cli}, plugloom, no arrows": setup(cards=()),
        f"{cli}, plugloom, all six cards": setup(cards=EVERY_CARD),
    }


def main():
    for cli in ("codex", "qwen", "opencode"):
        compare(partial(setups, cli), rounds=3)
