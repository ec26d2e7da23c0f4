"""Cline."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from plugloom import paths

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.shells import hiding_at_startup
from .common.small import SmallAdapter

# Cline's name for each API, and the only variable that it then reads a key from.
_PROVIDERS = {
    "chat": ("openai-compatible", "OPENAI_API_KEY"),
    "responses": ("openai-native", "OPENAI_API_KEY"),
    "messages": ("anthropic", "ANTHROPIC_API_KEY"),
}
_MODEL_FLAGS = ("-P", "--provider", "-m", "--model", "-k", "--key")
_MADE_ON_DEMAND = ("db", "sessions")


class Cline(SmallAdapter):
    name = "cline"
    title = "Cline"
    install = "npm install -g cline"
    model_flags = ("--model", "-m")
    tested = "3.0.76"
    apis = ("chat", "messages", "responses")
    subcommands = (
        *("auth", "config", "plugin", "skill", "connect", "mcp", "doctor", "history", "h", "hook", "schedule"),
        *("hub", "update", "version", "kanban"),
    )
    grammar = Grammar(
        one=(
            *("--auto-approve", "-c", "--cwd", "--compaction", "--id", "-s", "--system", "--retries", "-t"),
            *("--timeout", "--config", "--data-dir", "--hooks-dir", *_MODEL_FLAGS),
        ),
        optional=("--thinking",),
    )
    dangerous = ("--auto-approve", "true")  # --yolo would also take tools away
    modes = ("--auto-approve",)
    resumes = ("--id",)
    elsewhere = ("--cwd", "-c", "--worktree", "--config", "--data-dir")
    home = ("CLINE_DATA_DIR", ".cline/data")
    conversations = "sessions/*/{id}.json"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        provider, key_var = _PROVIDERS[route.api]
        settings: dict[str, object] = {"provider": provider, "model": route.model, "baseUrl": route.url}
        if route.context:
            settings["contextWindow"] = route.context
        entry = {"settings": settings, "updatedAt": "1970-01-01T00:00:00.000Z", "tokenSource": "manual"}
        given = self.grammar.values(launch.args, "--data-dir")
        theirs = launch.cwd / given[-1] if given else self.folder(launch)
        ours = _data_folder(theirs, json.dumps({"version": 1, "providers": {provider: entry}}))
        args = self.grammar.without(launch.args, "--data-dir", *_MODEL_FLAGS)
        args = [f"--data-dir={ours}", "--provider", provider, "--model", route.model, *args]
        return Command(args, hiding_at_startup(launch, key_var), [key_var])


def _data_folder(theirs: Path, providers: str) -> Path:
    """Their data by links, and our providers.

    Only with a folder of its own does Cline keep out of its shared hub process, which would send the key of whoever
    started it. The folder outlasts the launch, since saved conversations hold paths through it.
    """
    ours = paths.state_dir() / "cline" / sha256(f"{theirs} {providers}".encode()).hexdigest()[:16]
    paths.private(ours / "settings")
    for name in _MADE_ON_DEMAND:
        (theirs / name).mkdir(parents=True, exist_ok=True)
    for entry in (*theirs.iterdir(), *theirs.glob("settings/*")):
        if not entry.name.startswith(("settings", "providers.json", "locks")):
            with suppress(FileExistsError):
                (ours / entry.relative_to(theirs)).symlink_to(entry)
    (ours / "settings/providers.json").write_text(providers)
    return ours


ADAPTER = Cline()
