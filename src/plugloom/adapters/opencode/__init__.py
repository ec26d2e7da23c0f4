"""OpenCode: two plugins, named in settings that last for one launch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from plugloom.adapters.common.arguments import Grammar, with_flags
from plugloom.adapters.common.base import BASICS, Adapter, Command, Json, Launch, ModelRoute
from plugloom.adapters.common.gateway import add_gateway
from plugloom.adapters.common.gateway_names import SERVER
from plugloom.adapters.common.gist import Gist, gist_of
from plugloom.adapters.common.history import History, Reading
from plugloom.adapters.common.providers import KEY_VAR, output_limit
from plugloom.model.capabilities import LIVE, Capability, Support
from plugloom.model.errors import Refused
from plugloom.runtime.agent import Agent

from .history import OpenCodeHistory
from .link import OpenCodeLink

_HERE = Path(__file__).parent
_GRAMMAR = Grammar(
    one={
        *("--log-level", "--port", "--hostname", "--mdns-domain", "-m", "--model", "-s", "--session", "--prompt"),
        *("--agent", "--replay-limit", "--worktree", "--command", "--format", "--title", "--attach", "--dir"),
        *("-p", "--password", "-u", "--username", "--variant"),
    },
    many={"--cors", "-f", "--file"},
)
_SDKS = {"chat": "@ai-sdk/openai-compatible", "responses": "@ai-sdk/openai", "messages": "@ai-sdk/anthropic"}
_CALL_MS = 3_600_000  # the gateway has its own limit for each call
_PROVIDER = "plugloom"  # an id of our own, under which the person has no login


class OpenCode(Adapter):
    name = "opencode"
    title = "OpenCode"
    install = "npm install -g opencode-ai"
    model_flags = ("--model", "-m")
    tested = "1.19.5"
    apis = ("chat", "messages", "responses")
    subcommands: Sequence[str] = (
        *("completion", "acp", "mcp", "attach", "debug", "providers", "auth", "agent", "upgrade", "uninstall", "serve"),
        *("web", "models", "stats", "export", "import", "github", "pr", "session", "plugin", "plug", "db"),
    )
    session_commands = ("run",)
    no_session = ("-h", "--help", "-v", "--version", "--attach")
    grammar = _GRAMMAR
    prompts = ("--prompt",)
    resumes_with_equals = False
    resumes = ("--session", "-s", "-c", "--continue", "--fork", "--cloud-fork")
    link_type = OpenCodeLink
    supports: ClassVar = {
        **BASICS,
        Capability.SYSTEM_PROMPT: LIVE,
        Capability.REWRITE: Support(
            "partly", "Only in dangerous mode: a dialog would show the original while the rewritten command runs."
        ),
        Capability.REPLACE: LIVE,
        Capability.APPROVE: LIVE,
        Capability.SUBAGENTS: LIVE,
        Capability.DRAW: LIVE,
        Capability.TOAST: LIVE,
        Capability.FILL: LIVE,
        Capability.ANSWER: LIVE,
        Capability.PROMPT: LIVE,
        Capability.INTERRUPT: LIVE,
        Capability.TOOLS: LIVE,
    }

    def variables(self) -> dict[str, str]:
        """What a launch needs in its environment besides its settings."""
        return {}

    def prepare(self, launch: Launch) -> Command:
        args, route, prefix = launch.args, launch.route, self.name.upper()
        headless = _GRAMMAR.first_word(args) == "run"
        lacks = self._lacks(launch, headless)
        env = self.variables()
        if Capability.DRAW not in lacks:
            screen = {"plugin": [(_HERE / "screen.mjs").as_uri()]}
            env[f"{prefix}_TUI_CONFIG"] = str(launch.write("tui.json", screen))

        variable, settings = self._own_settings(launch)
        options: Json = {"folder": str(launch.folder), "terminal": not headless, "variables": [variable, *env]}
        command = Command(args)
        if route:
            options["pinned"] = pinned = _on_provider(route)
            options["variables"].append(KEY_VAR)
            settings |= {**pinned, "provider": {**settings.get("provider", {}), _PROVIDER: _provider(route)}}
            command.args = with_flags(_GRAMMAR.without(args, "-m", "--model"), "--model", pinned["model"])
            command.key_vars = [KEY_VAR]
        if headless and Capability.APPROVE in launch.wanted:  # `run` refuses every dialog before a plugin can answer
            command.args = with_flags(command.args, "--auto")
        bridge = (_HERE / "bridge.mjs").as_uri()
        settings["plugin"] = [*settings.get("plugin", ()), [bridge, options]]
        if gateway := add_gateway(launch):
            server = {"type": "local", "command": [gateway["command"], *gateway["args"]], "timeout": _CALL_MS}
            settings["mcp"] = {**settings.get("mcp", {}), SERVER: server}
        if "CONTENT" in variable:
            env[variable] = json.dumps(settings)
        else:
            env[variable] = str(launch.write("settings.json", settings))

        (launch.folder / "pid").unlink(missing_ok=True)
        launch.notes.headless, launch.notes.lacks, launch.notes.bridge = headless, lacks, bridge
        own = {f"PLUGLOOM_OWN_{name}": launch.env[name] for name in env if name in launch.env}
        command.env = {**env, **own}
        return command

    def history(self) -> History:
        return OpenCodeHistory(self.name)

    def gist(self, agent: Agent) -> Gist | None:
        history = self.history()
        for file in history.places():
            for conversation in history.conversations(file) or ():
                if conversation.id == agent.session:
                    return gist_of(history.events(conversation, Reading()))
        return None

    def resume(self, args: Sequence[str], session: str) -> list[str] | None:
        if _GRAMMAR.first_word(args) == "run":  # its message is said; the conversation goes on in the terminal
            return super().resume([], session)
        return super().resume(args, session)

    def _own_settings(self, launch: Launch) -> tuple[str, Json]:
        """The variable for this launch's settings, and what the person has in it."""
        file, inline = f"{self.name.upper()}_CONFIG", f"{self.name.upper()}_CONFIG_CONTENT"
        try:
            return inline, dict(json.loads(launch.env.get(inline) or "{}"))
        except (ValueError, TypeError):  # the CLI also takes comments
            if launch.env.get(file):
                raise Refused(f"{inline} is not plain JSON and {file} is set too. Change one of the two.") from None
            return file, {}

    def _lacks(self, launch: Launch, headless: bool) -> dict[Capability, str]:
        """What the person's own flags and variables rule out."""
        prefix = self.name.upper()
        if _GRAMMAR.has(launch.args, "--pure") or launch.env.get(f"{prefix}_PURE", "").lower() in ("1", "true"):
            return dict.fromkeys({*self.supports} - {Capability.TOOLS}, f"{self.title} loads no plugins with --pure.")
        views = (Capability.DRAW, Capability.TOAST, Capability.FILL)
        if headless:
            return dict.fromkeys([*views, Capability.CONTINUE], f"This needs {self.title}'s terminal interface.")
        if _GRAMMAR.has(launch.args, "--mini"):
            return dict.fromkeys(views, f"This needs {self.title}'s full interface, and --mini is given.")
        if launch.env.get(f"{prefix}_TUI_CONFIG"):
            return {Capability.DRAW: f"You have set {prefix}_TUI_CONFIG, which is the only way to add views."}
        return {}


def _on_provider(route: ModelRoute) -> Json:
    model = f"{_PROVIDER}/{route.model}"
    return {"model": model, "small_model": model, "enabled_providers": [_PROVIDER], "disabled_providers": []}


def _provider(route: ModelRoute) -> Json:
    model: Json = {}
    if route.context:
        model["limit"] = {"context": route.context, "output": output_limit(route.context)}
    options = {"baseURL": route.url, "apiKey": f"{{env:{KEY_VAR}}}"}
    return {"name": route.provider, "npm": _SDKS[route.api], "options": options, "models": {route.model: model}}


ADAPTER = OpenCode()
