"""The commands that are handed to RTK 1.1. No process is spent on any other.

Left out are those whose filter keeps only the first lines, such as `make`, or reports success on output that it does
not know, such as `go vet`, and task runners such as `npm run`, where shortening the result saves more.
"""

from plugloom.shell import Command, Invocation

_PROGRAMS = """
    ast-grep aws bunx cat ctest curl diff eslint find gradle gradlew grep gt head helm jest ls mvn mvnd mypy npx
    paratest pest phpstan ping pint playwright prisma psql pytest rg rspec rubocop tail tree tsc vitest wc wget
"""
_SUBCOMMANDS = {
    "bun": "install add remove test build pm x",
    "cargo": "build test check fmt install",
    "deno": "test lint check run compile install",
    "docker": "ps images logs run exec build compose",
    "dotnet": "build restore",
    "gh": "pr issue run repo api release",
    "git": "status log diff show add commit checkout push pull branch fetch stash worktree",
    "glab": "mr issue ci pipeline api release",
    "go": "test build",
    "golangci-lint": "run",
    "kubectl": "get logs describe apply",
    "ng": "build",
    "npm": "exec x",
    "oc": "get logs describe apply status adm",
    "ollama": "run",
    "php": "artisan run-tests.php",
    "pip": "list outdated install show",
    "pnpm": "exec i install list ls outdated",
    "pulumi": "preview up destroy refresh stack",
    "ruff": "check format",
    "sbt": "test testOnly testQuick",
    "shopify": "theme",
    "sqlfluff": "lint",
    "swift": "test",
    "tofu": "validate",
    "trunk": "build",
    "uv": "run sync pip",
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
