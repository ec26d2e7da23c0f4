"""A tool call in the real Codex, Qwen Code and OpenCode."""

from functools import partial

from .calls import EVERY_CARD, Setup, compare


def setups(cli, stack):
    return {
        f"{cli}, no hooks": Setup(stack, cli),
        f"{cli}, plugloom, no arrows": Setup(stack, cli, cards=()),
        f"{cli}, plugloom, all six cards": Setup(stack, cli, cards=EVERY_CARD),
    }


def main():
    for cli in ("codex", "qwen", "opencode"):
        compare(partial(setups, cli), rounds=3)
