"""OpenHands' CLI."""

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import litellm_model, sdk_url
from .common.small import SmallAdapter

_KEY_VAR = "LLM_API_KEY"


class OpenHands(SmallAdapter):
    name = "openhands"
    title = "OpenHands"
    install = "uv tool install --python 3.12 openhands"
    tested = "1.16.0"
    apis = ("chat", "messages", "responses")
    model_flags = ()
    subcommands = ("acp", "serve", "web", "mcp", "cloud", "login", "logout", "view")
    prompts = ("-t", "--task", "-f", "--file")
    grammar = Grammar(one=prompts, optional=("--resume",))
    dangerous = ("--always-approve",)
    modes = ("--llm-approve",)
    resumes = ("--resume", "--last")
    home = ("OPENHANDS_PERSISTENCE_DIR", ".openhands")
    conversations = "conversations/{id}/base_state.json"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        env: dict[str, str | None] = {
            "LLM_BASE_URL": sdk_url(route),
            "LLM_MODEL": litellm_model(route),
            "PROMPT_COMMAND": f"unset {_KEY_VAR}",  # its shell is an interactive bash, whose prompt it then replaces
        }
        return Command(["--override-with-envs", *launch.args], env, [_KEY_VAR])


ADAPTER = OpenHands()
