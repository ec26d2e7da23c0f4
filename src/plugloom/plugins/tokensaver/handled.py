"""The commands that are handed to RTK 1.1. No process is spent on any other.

Left out are those whose filter can change the answer. It shows only the first few failures of a test runner or a
linter, the first names of `find` and `grep`, and the first lines of `make`. It reports success on output that it does
not know, as of `go vet`. For task runners and `gh api`, shortening the result saves more.
"""

from plugloom.shell import Command, Invocation

_PROGRAMS = "aws cat curl diff gt head helm ls mypy ping prisma psql tail wc wget"
_SUBCOMMANDS = {
    "bun": "install add remove build pm",
    "cargo": "build check fmt install",
    "deno": "check compile install",
    "docker": "ps images logs run exec build compose",
    "dotnet": "build restore",
    "gh": "pr issue run repo release",
    "git": "status log diff show add commit checkout push pull branch fetch stash worktree",
    "glab": "mr issue ci pipeline release",
    "go": "build",
    "kubectl": "get logs describe apply",
    "ng": "build",
    "oc": "get logs describe apply status adm",
    "ollama": "run",
    "pip": "list outdated install show",
    "pnpm": "i install list ls outdated",
    "pulumi": "preview up destroy refresh stack",
    "ruff": "format",
    "shopify": "theme",
    "tofu": "validate",
    "trunk": "build",
    "uv": "sync pip",
}
_HANDLED: set[tuple[str, ...]] = {(program,) for program in _PROGRAMS.split()}
_HANDLED |= {(program, name) for program, names in _SUBCOMMANDS.items() for name in names.split()}

PROGRAMS = frozenset(name[0] for name in _HANDLED)


def kind(command: Command) -> str | None:
    """Such as `ls` or `git status`, if RTK handles it."""
    if (command.program,) in _HANDLED:
        return command.program
    name = (command.program, *Invocation.of(command).operands[:1]) if command.program in _SUBCOMMANDS else ()
    return " ".join(name) if name in _HANDLED else None
