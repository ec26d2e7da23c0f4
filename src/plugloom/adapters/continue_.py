"""Continue's CLI."""

import yaml

from plugloom.model.errors import Refused

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import KEY_VAR, output_limit
from .common.shells import hiding_in_own_shell
from .common.small import SmallAdapter, own_config


class Continue(SmallAdapter):
    name = "continue"
    title = "Continue"
    program = "cn"
    install = "npm install -g @continuedev/cli"
    tested = "1.5.47"
    apis = ("chat", "messages")
    subcommands = ("checks",)
    grammar = Grammar(
        one=(
            *("--config", "--org", "--rule", "--mcp", "--model", "--prompt", "--allow", "--ask", "--exclude"),
            *("--agent", "--format", "--fork"),
        )
    )
    dangerous = ("--auto",)
    prompts = ("", "--prompt")
    resumes = ("--fork", "--resume")  # --resume takes no id, and would pick any project's last conversation
    home = ("CONTINUE_GLOBAL_DIR", ".continue")
    conversations = "sessions/{id}.json"

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        given = self.grammar.values(launch.args, "--config")
        file = launch.cwd / given[-1] if given else self.folder(launch) / "config.yaml"
        if given and not file.is_file():
            raise Refused(f"With a provider, Continue's --config must be a file, and {file} is none.")
        model: dict[str, object] = {
            "name": route.model,
            "model": route.model,
            "provider": "anthropic" if route.api == "messages" else "openai",
            "apiBase": f"{route.url}/",
            "apiKey": f"${{{{ secrets.{KEY_VAR} }}}}",
            "useResponsesApi": False,
        }
        if size := route.context:
            model["defaultCompletionOptions"] = {"contextLength": size, "maxTokens": output_limit(size)}
        # --config replaces their file, so their rules and MCP servers are carried over.
        config = {"name": route.provider, "version": "1.0.0", "schema": "v1"} | own_config(file, yaml.safe_load)
        ours = launch.write("continue.yaml", yaml.safe_dump(config | {"models": [model]}))
        args = self.grammar.without(launch.args, "--config", "--model")
        return Command(["--config", str(ours), *args], hiding_in_own_shell(launch, KEY_VAR, "/bin/bash"), [KEY_VAR])


ADAPTER = Continue()
