"""The `plugloom` command. A launch goes straight to the launcher: Typer alone takes longer to import than it may."""

from __future__ import annotations

import gc
import sys

from plugloom.launch.names import cli_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RUN_OPTIONS = ("name", "with", "provider", "model")


def main() -> int:
    words = sys.argv[1:]
    if words and words[0] in cli_names():
        words = ["run", *words]
    if words[:1] == ["run"] and (launch := _read_run(words[1:])):
        from plugloom.launch.launcher import Launcher

        cli, args, options = launch
        try:
            return Launcher(cli, args, options, lambda *choice: _route(cli, *choice), lambda: _program(cli)).run()
        except KeyboardInterrupt:
            return 130
    gc.set_threshold(100_000)  # a command is mostly imports, and looking among them for garbage finds none
    from plugloom.commands.app import main

    try:
        return main()
    finally:
        gc.freeze()  # or Python would look once more as it exits


def _read_run(words: list[str]) -> tuple[str, list[str], dict[str, str]] | None:
    """The CLI, its arguments, and our options before it. None leaves help and mistakes to Typer."""
    options: dict[str, str] = {}
    while words and words[0].startswith("-") and words[0] != "--":
        name, equals, value = words[0].removeprefix("--").partition("=")
        if name not in RUN_OPTIONS or not (equals or words[1:]):
            return None
        value, words = (value, words[1:]) if equals else (words[1], words[2:])
        options[name] = f"{options[name]},{value}" if name == "with" and name in options else value
    words = words[1:] if words[:1] == ["--"] else words
    return (words[0], words[1:], options) if words else None


def _program(cli: str) -> str:
    if cli not in cli_names():
        return cli
    from plugloom import adapters

    return adapters.find(cli).program or cli


def _route(
    cli: str, provider: str, model: str | None, ask: bool, env: dict[str, str]
) -> tuple[Any, str, dict[str, str]]:
    from dataclasses import asdict

    from plugloom import adapters
    from plugloom.launch.client import HostError
    from plugloom.model.errors import Refused
    from plugloom.providers import routing

    try:
        route, key = routing.route(provider, model, adapters.find(cli), ask=ask)
    except Refused as refusal:
        raise HostError(str(refusal)) from None
    return asdict(route), key, routing.environment(route, env)


if __name__ == "__main__":
    sys.exit(main())
