"""The commands that RTK 1.1 has a filter for. No process is spent on any other."""

from plugloom.shell import Command, Invocation

_PROGRAMS = """
    ansible-playbook ast-grep aws basedpyright biome bunx cat ctest curl df diff du eslint fail2ban-client find gcc
    gcloud gradle gradlew grep gt hadolint head helm iptables jest jira jj jq just liquibase ls make markdownlint mvn
    mvnd mypy npx nx oxlint paratest pest phpstan phpunit ping pint playwright pre-commit prettier prisma ps psql pytest
    rg rspec rsync rubocop shellcheck skopeo sops ssh stat tail task tree tsc turbo ty vitest wc wget xcodebuild
    yamllint
"""
_SUBCOMMANDS = {
    "brew": "install upgrade",
    "bun": "install add remove test build run pm x",
    "bundle": "install update",
    "cargo": "build test clippy check fmt install",
    "composer": "install update require",
    "deno": "test lint check run task compile install",
    "docker": "ps images logs run exec build compose",
    "dotnet": "build restore",
    "gh": "pr issue run repo api release",
    "git": "status log diff show add commit checkout push pull branch fetch stash worktree",
    "glab": "mr issue ci pipeline api release",
    "go": "test build vet",
    "golangci-lint": "run",
    "kubectl": "get logs describe apply",
    "mise": "run exec install upgrade",
    "mix": "compile format",
    "next": "build",
    "ng": "build",
    "npm": "exec run run-script x",
    "oc": "get logs describe apply status adm",
    "ollama": "run",
    "php": "artisan run-tests.php",
    "pio": "run",
    "pip": "list outdated install show",
    "pnpm": "exec i install list ls outdated run run-script",
    "poetry": "install lock update",
    "pulumi": "preview up destroy refresh stack",
    "quarto": "render",
    "rake": "test",
    "ruff": "check format",
    "sbt": "test testOnly testQuick compile run clean assembly package",
    "shopify": "theme",
    "sqlfluff": "lint",
    "swift": "build test",
    "systemctl": "status",
    "terraform": "plan",
    "tofu": "fmt init plan validate",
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
