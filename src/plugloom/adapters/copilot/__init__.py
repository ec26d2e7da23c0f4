"""Copilot CLI. The hooks come as a plugin for this launch."""

from typing import ClassVar

from plugloom.adapters.common.base import BASICS, Adapter, Command, Launch, ModelRoute
from plugloom.adapters.common.gateway import add_gateway
from plugloom.adapters.common.gateway_names import SERVER
from plugloom.adapters.common.hooks.commands import HOST_AWAY, TIMEOUT, hook_command, install_client
from plugloom.adapters.common.hooks.supports import LATE_TOASTS, PRINTED_BANDS
from plugloom.adapters.common.providers import output_limit, sdk_url
from plugloom.model.capabilities import LIVE, Capability, Support

from . import settings
from .decoder import CopilotDecoder
from .link import CopilotLink, progress
from .transcript import CopilotReader

KEY_VAR = "COPILOT_PROVIDER_API_KEY"
"""Copilot CLI keeps it from its shell by itself."""
_OTHER_COMMANDS = """app login help init config update version workflow sessions memories plugin mcp skill instruction
    lsp sandbox completion"""


class Copilot(Adapter):
    name, title, tested = "copilot", "Copilot CLI", "1.0.102"
    install = "npm install -g @github/copilot"
    apis = ("chat", "messages", "responses")
    subcommands = _OTHER_COMMANDS.split()
    grammar = settings.GRAMMAR
    prompts = ("-p", "--prompt", "-i", "--interactive", "--attachment")
    resumes = ("--resume", "-r", "--continue", "--session-id", "-n", "--name")
    link_type = CopilotLink
    transcript_reader = CopilotReader
    supports: ClassVar = {
        **BASICS,
        Capability.DIALOG: LIVE,
        Capability.REWRITE: Support("partly", "Only in dangerous mode."),
        Capability.REPLACE: Support("live", "The message of a tool that cannot run stays as it is."),
        Capability.APPROVE: Support("live", "Copilot CLI still asks before it reads outside the allowed folders."),
        Capability.SUBAGENTS: LIVE,
        Capability.TOOLS: LIVE,
        Capability.DRAW: PRINTED_BANDS,
        Capability.TOAST: LATE_TOASTS,
    }

    def prepare(self, launch: Launch) -> Command:
        install_client(launch, {event: progress(HOST_AWAY) for event in CopilotLink.speaks_on}, via_launcher=True)
        launch.notes.headless = self.grammar.has(launch.args, "-p", "--prompt")
        launch.notes.hooks_off = settings.hooks_off(launch)
        hooks = {
            event: [{"type": "command", "bash": hook_command(launch, event), "timeoutSec": TIMEOUT}]
            for event in CopilotDecoder.aliases
        }
        launch.write("plugin/hooks.json", {"version": 1, "hooks": hooks})
        manifest = launch.write("plugin/plugin.json", {"name": "plugloom", "version": "1.0.0", "hooks": "hooks.json"})
        gateway = {**(add_gateway(launch, logins=("GH_TOKEN", "GITHUB_TOKEN")) or {}), "type": "local", "tools": ["*"]}
        servers = launch.write("mcp.json", {"mcpServers": {SERVER: gateway}})
        ours = [f"--plugin-dir={manifest.parent}", f"--additional-mcp-config=@{servers}"]
        if route := launch.route:
            args = [*ours, f"--model={route.model}", *self.grammar.without(launch.args, "--model")]
            theirs = [name for name in launch.env if name.startswith("COPILOT_PROVIDER_") and name != KEY_VAR]
            return Command(args, {**dict.fromkeys(theirs), **_provider(route)}, [KEY_VAR])
        return Command([*ours, *launch.args])


def _provider(route: ModelRoute) -> dict[str, str]:
    variables = {
        "BASE_URL": sdk_url(route),
        "TYPE": "anthropic" if route.api == "messages" else "openai",
        "WIRE_API": "responses" if route.api == "responses" else "completions",
        "WIRE_MODEL": route.model,
    }
    if route.context:
        longest = output_limit(route.context)
        variables |= {"MAX_PROMPT_TOKENS": str(route.context - longest), "MAX_OUTPUT_TOKENS": str(longest)}
    return {"COPILOT_MODEL": route.model, **{f"COPILOT_PROVIDER_{name}": value for name, value in variables.items()}}


ADAPTER = Copilot()
