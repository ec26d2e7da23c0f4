"""Qwen Code. All goes into a copy of the administrator's system settings, the one level that beats the person's."""

from typing import ClassVar

from plugloom.adapters.common.arguments import with_flags
from plugloom.adapters.common.base import BASICS, Adapter, Command, Json, Launch, ModelRoute
from plugloom.adapters.common.files import Files, merged, section
from plugloom.adapters.common.gateway import THROUGH_PAIR, add_gateway, add_skills_folder
from plugloom.adapters.common.gateway_names import CALL, SERVER
from plugloom.adapters.common.hooks.commands import HOST_AWAY, install_client, status_command
from plugloom.adapters.common.providers import output_limit, sdk_url
from plugloom.model.capabilities import LIVE, Capability, Support

from . import hooks, remote, settings
from .hooks import IN_ITS_SHELL
from .link import QwenLink
from .transcript import QwenReader

KEY_VAR = "QWEN_SERVER_TOKEN"
"""One of the few names that Qwen Code keeps from its shell and hooks. Only `qwen serve` has a use for it."""
_OTHER_COMMANDS = "auth board channel extensions hooks mcp review sandbox serve sessions update"
_SIDE_MODELS = ("fastModel", "advisorModel", "visionModel", "compactionModel", "imageModel", "modelFallbacks")
_ROUTE_FLAGS = ("-m", "--model", "--fallback-model", "--auth-type", "--openai-api-key", "--openai-base-url")


class Qwen(Adapter):
    name, title, tested = "qwen", "Qwen Code", "0.24.4"
    install = "npm install -g @qwen-code/qwen-code"
    model_flags = ("--model", "-m")
    apis = ("chat", "messages", "responses")
    subcommands = _OTHER_COMMANDS.split()
    grammar = settings.GRAMMAR
    prompts = ("", "-p", "--prompt", "-i", "--prompt-interactive")
    resumes = ("--resume", "-r", "-c", "--continue", "--session-id", "--fork-session")
    worktree_flags = ("--worktree",)
    link_type = QwenLink
    transcript_reader = QwenReader
    supports: ClassVar = {
        **BASICS,
        Capability.DIALOG: LIVE,
        Capability.REWRITE: Support(
            "partly", "Only in dangerous mode, and only commands that Qwen Code would ask about."
        ),
        Capability.APPROVE: LIVE,
        Capability.SUBAGENTS: LIVE,
        Capability.ANSWER: Support("live", "Questions and a subagent's dialogs are answered in the terminal."),
        Capability.PROMPT: LIVE,
        Capability.TOOLS: THROUGH_PAIR,
        Capability.DRAW: Support(
            "partly",
            "Bands have no buttons. They follow your own status line command, or are printed when a turn ends.",
        ),
        Capability.TOAST: Support("live", "A message is shown when the turn ends."),
    }

    def prepare(self, launch: Launch) -> Command:
        files = Files()
        system, theirs = settings.system(launch, files), merged(*settings.layers(launch, files).values())
        install_client(launch, {"Stop": {"systemMessage": HOST_AWAY}}, via_launcher=True)
        launch.notes.hooks_off = settings.hooks_off(launch, theirs)
        launch.notes.headless = not launch.terminal or (
            self.grammar.has(launch.args, "", "-p", "--prompt")
            and not self.grammar.has(launch.args, "-i", "--prompt-interactive")
        )
        ours = merged({"$version": 4}, system, {"hooks": hooks.table(launch)})
        ours = merged(ours, _status_line(launch, theirs), _gateway(launch))
        command = Command(launch.args, {settings.DEFAULTS_VAR: str(settings.defaults_file(launch)), IN_ITS_SHELL: None})
        if route := launch.route:
            auth = "anthropic" if route.api == "messages" else "openai"
            ours = merged(ours, _models(route, auth, theirs)) | {"modelProviders": {auth: [_server(route)]}}
            flags = (f"--auth-type={auth}", f"--model={route.model}")
            command.args = with_flags(self.grammar.without(launch.args, *_ROUTE_FLAGS), *flags)
            command.key_vars = [KEY_VAR]
        if reason := self._why_no_remote(launch, theirs):
            launch.notes.lacks |= dict.fromkeys((Capability.ANSWER, Capability.PROMPT), reason)
        else:
            command.args = with_flags(command.args, *remote.flags(launch))
        command.env[settings.SYSTEM_VAR] = str(launch.write(settings.OURS, ours))
        return command

    def _why_no_remote(self, launch: Launch, theirs: Json) -> str | None:
        if launch.notes.headless:
            return "Without its terminal interface Qwen Code shows no dialog, and takes no further prompt."
        if self.grammar.has(launch.args, *remote.THEIR_FLAGS) or section(theirs, "dualOutput"):
            return "Qwen Code serves one program through `--json-file` and `--input-file`, and you use them yourself."
        return launch.notes.hooks_off


def _status_line(launch: Launch, theirs: Json) -> Json:
    """Only a command can be chained. A preset, such as the default status line, is left as it is."""
    line = section(theirs, "ui", "statusLine")
    launch.notes.status_line = line.get("type") == "command" and bool(line.get("command"))
    if not launch.notes.status_line:
        return {}
    chained = status_command(launch, str(line["command"]), unless=IN_ITS_SHELL)
    return {"ui": {"statusLine": {"refreshInterval": 3, **line, "command": chained}}}


def _gateway(launch: Launch) -> Json:
    ours: Json = {"skills": {"directories": [str(add_skills_folder(launch))]}}
    if gateway := add_gateway(launch, pair=True):
        ours["mcpServers"] = {SERVER: gateway | {"alwaysLoadTools": True}}
        ours["permissions"] = {"ask": [f"mcp__{SERVER}__{CALL}"]}
    return ours


def _server(route: ModelRoute) -> Json:
    server: Json = {"id": route.model, "name": route.model, "baseUrl": sdk_url(route), "envKey": KEY_VAR}
    if route.api == "responses":
        server["wireApi"] = "responses"
    if route.context:
        longest = {"max_tokens": output_limit(route.context)}
        server["generationConfig"] = {"contextWindowSize": route.context, "samplingParams": longest}
    return server


def _models(route: ModelRoute, auth: str, theirs: Json) -> Json:
    """Every setting that names a model falls back on the main one."""
    grades = dict.fromkeys(section(theirs, "agents", "modelGrades"), "inherit")
    return {
        "security": {"auth": {"selectedType": auth}},
        "model": {"name": route.model, "baseUrl": sdk_url(route)},
        "agents": {"builtin": {"exploreModel": "inherit"}, "modelGrades": grades},
        **dict.fromkeys(_SIDE_MODELS, ""),
    }


ADAPTER = Qwen()
