"""The `plugloom` command's tree. A command's module is imported only when it is asked for."""

import os
import sys
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import plugloom
from plugloom.launch.client import HostError
from plugloom.model.errors import Refused

from .completion import complete_after_equals
from .output import complain

# The module of each command, by the heading that it has in the help.
COMMANDS = {
    "Agents": {"run": "run", "ls": "listing", "restart": "run", "attach": "attach"},
    "Inbox": {"inbox": "inbox", "answer": "inbox", "say": "inbox", "interrupt": "inbox", "jump": "jump"},
    "Arrows": {"on": "arrows", "off": "arrows", "trust": "trust", "cards": "listing", "open": "open", "top": "top"},
    "What happened": {
        "recap": "recap",
        "log": "log",
        "why": "why",
        "diff": "changes",
        "undo": "changes",
        "redo": "changes",
        "replay": "replay",
    },
    "Add": {"providers": "providers", "mcp": "mcp", "skills": "skills", "new": "new"},
    "Upkeep": {"demo": "demo", "doctor": "doctor", "feedback": "feedback", "stop": "stop", "uninstall": "uninstall"},
}
_PLACES = {name: (heading, module) for heading, group in COMMANDS.items() for name, module in group.items()}


class _Lazy(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [*_PLACES, *(name for name in _plugins() if name not in _PLACES)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _PLACES:
            heading, name = _PLACES[cmd_name]
            module = import_module(f"{__package__}.{name}")
            return _as_command(getattr(module, "app", None) or getattr(module, cmd_name), cmd_name, heading)
        return _of_plugin(cmd_name)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _bare_flags(self)
        super().format_help(ctx, formatter)

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        from plugloom.launch.names import cli_names

        offers = super().shell_complete(ctx, incomplete)
        (sample, *_) = super().shell_complete(ctx, "run")  # Typer does not export the class
        return [*offers, *(type(sample)(name) for name in cli_names() if name.startswith(incomplete))]

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _PLACES and not ctx.resilient_parsing and _of_plugin(args[0], explain=True) is None:
            from plugloom.launch.names import cli_names
            from plugloom.model.text import suggest

            raise Refused(f"There is no command {args[0]!r}. {suggest(args[0], [*_PLACES, *cli_names()])}")
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Lazy,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"plugloom {plugloom.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    """Switch plugins on and off for running coding agents.

    Start your CLI with `plugloom claude` (or codex, qwen, opencode…), then draw an arrow with `plugloom on CARD`.
    """


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    complete_after_equals()
    try:
        app(prog_name="plugloom")
    except (Refused, HostError) as error:
        complain(str(error))
        return 1
    except FileNotFoundError:
        if _folder_exists():
            raise
        complain("The folder that you are in has been deleted. Go to another, and try again.")
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _folder_exists() -> bool:
    """A shell stays behind in a worktree that has been removed."""
    try:
        os.getcwd()
    except FileNotFoundError:
        return False
    return True


@cache
def _plugins() -> dict[str, Any]:
    from plugloom.host.loading import sources

    return sources()


def _of_plugin(name: str, *, explain: bool = False) -> Any:
    """A plugin's own subcommands. With `explain`, a plugin that has none is an error that says so."""
    if (source := _plugins().get(name)) is None:
        return None
    card = source.load()
    cli = card.plugin and card.plugin.cli
    if not cli and explain:
        raise Refused(card.error or f"{name} has no commands of its own. `plugloom on {name}` switches it on.")
    if isinstance(cli, str):
        module, _, attribute = cli.partition(":")
        cli = getattr(import_module(module), attribute or "app")
    if not cli:
        return None
    return _as_command(cli, name, "Plugins", card.summary)


def _as_command(target: Any, name: str, heading: str, summary: str = "") -> Any:
    holder = typer.Typer()
    if isinstance(target, typer.Typer):
        holder.add_typer(target, name=name, rich_help_panel=heading, no_args_is_help=target.registered_callback is None)
    else:
        settings = {"allow_interspersed_args": name != "say"}  # a prompt may hold `-la`
        holder.command(name, rich_help_panel=heading, context_settings=settings)(target)
    command = typer.main.get_group(holder).commands[name]
    command.help = command.help or summary
    _bare_flags(command)
    return command


def _bare_flags(command: Any) -> None:
    """Typer's help would show `--json <bool>`, as if it took a value."""
    for option in command.params:
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _bare_flags(inner)
