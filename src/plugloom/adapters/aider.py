"""Aider."""

from collections.abc import Sequence

from .common.arguments import Grammar
from .common.base import Command, Launch, ModelRoute
from .common.providers import KEY_VAR, PLACEHOLDER_KEY, litellm_model, output_limit, sdk_url
from .common.shells import hiding_in_own_shell
from .common.small import SmallAdapter

_MODEL_FLAGS = ("--model", "--weak-model", "--editor-model")
_FILE_FLAGS = ("--model-settings-file", "--model-metadata-file")
_PROMPTS = ("-m", "--msg", "--message", "-f", "--message-file")


class Aider(SmallAdapter):
    name = "aider"
    title = "Aider"
    install = "uv tool install --python 3.12 aider-chat"
    tested = "0.86.2"
    apis = ("chat", "messages", "responses")
    grammar = Grammar(one=(*_MODEL_FLAGS, *_FILE_FLAGS, *_PROMPTS))
    dangerous = ("--yes-always",)
    resumes = ("--restore-chat-history",)

    def resume(self, args: Sequence[str], session: str) -> list[str]:
        """Aider keeps one history a repository."""
        return [*self.resumes, *self.grammar.without(args, *_PROMPTS, *self.resumes)]

    def on_provider(self, launch: Launch, route: ModelRoute) -> Command:
        model = litellm_model(route)
        # Their .env and .aider.conf.yml beat the environment, but not the parameters of each request.
        request = {"api_base": sdk_url(route), "api_key": f"os.environ/{KEY_VAR}"}
        facts: dict[str, object] = {"litellm_provider": model.partition("/")[0], "mode": "chat"}
        if route.context:
            facts |= {"max_input_tokens": route.context, "max_output_tokens": output_limit(route.context)}
        settings = launch.write("aider.yml", [{"name": "aider/extra_params", "extra_params": request}])
        args = [
            *(f"{flag}={model}" for flag in _MODEL_FLAGS),
            f"--model-settings-file={settings}",
            f"--model-metadata-file={launch.write('aider.json', {model: facts})}",
            "--map-refresh=files",  # by default the repository map, at the prompt's start, changes with each message
            *self.grammar.without(launch.args, *_MODEL_FLAGS, *_FILE_FLAGS),
        ]
        # Aider wants the vendor's variable set, though no request uses it.
        expected = "ANTHROPIC_API_KEY" if route.api == "messages" else "OPENAI_API_KEY"
        dropped = [
            f"{flag} is left out with a provider." for flag in _FILE_FLAGS if self.grammar.has(launch.args, flag)
        ]
        return Command(args, {expected: PLACEHOLDER_KEY, **hiding_in_own_shell(launch, KEY_VAR)}, [KEY_VAR], dropped)


ADAPTER = Aider()
