"""Each CLI as its owner has set it up: logged in, with keys about, and on a server of their own for every purpose.

That server is the sandbox's model. Every credential holds the word in `PRIVATE`.
"""

import base64
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from plugloom.testing.model import call, shell, subagent

MODEL = "org/coder:7b"
PRIVATE = "PRIVATE"
LOGIN, OWN_KEY = f"{PRIVATE}-login", f"{PRIVATE}-own-key"
NEVER = 4_102_444_800  # expiry, in seconds
AMBIENT = (
    *("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"),
    *("DASHSCOPE_API_KEY", "GH_TOKEN", "COPILOT_PROVIDER_BEARER_TOKEN", "KILO_API_KEY", "FACTORY_API_KEY"),
    *("CLINE_API_KEY", "CONTINUE_API_KEY", "KIMI_API_KEY", "MISTRAL_API_KEY", "LLM_API_KEY", "OPENAI_ORG_ID"),
)


@dataclass(frozen=True)
class Person:
    set_up: Callable
    one_turn: Sequence[str]
    """The arguments before a prompt that runs without a terminal, and without asking."""
    shell: Callable | None = shell
    hides_key: bool = True
    """From the agent's shell."""
    apis: Sequence[str] = ("chat", "responses", "messages")


def _own(box):
    return f"{box.model.url}/v1", box.model.models[0]


def claude(box):
    env = {"ANTHROPIC_BASE_URL": box.model.url, "ANTHROPIC_API_KEY": OWN_KEY, "ANTHROPIC_AUTH_TOKEN": OWN_KEY}
    env |= {"ANTHROPIC_CUSTOM_HEADERS": f"X-Team: {OWN_KEY}", "ANTHROPIC_DEFAULT_HAIKU_MODEL": "theirs"}
    box.prepare("claude", {"env": env, "apiKeyHelper": f"echo {OWN_KEY}", "model": "opus"})
    login = {"accessToken": LOGIN, "refreshToken": LOGIN, "expiresAt": NEVER * 1000, "scopes": ["user:inference"]}
    box.write(box.home / ".claude/.credentials.json", {"claudeAiOauth": login | {"subscriptionType": "max"}})


def codex(box):
    box.prepare("codex")
    claims = base64.urlsafe_b64encode(json.dumps({"exp": NEVER}).encode()).decode().rstrip("=")
    tokens = dict.fromkeys(("id_token", "access_token"), f"e30.{claims}.{LOGIN}")
    login = {"tokens": tokens | {"refresh_token": LOGIN, "account_id": LOGIN}, "last_refresh": "2099-01-01T00:00:00Z"}
    box.write(box.home / ".codex/auth.json", login)


def qwen(box):
    url, model = _own(box)
    entry = [{"id": model, "baseUrl": url, "envKey": "DASHSCOPE_API_KEY"}]
    providers = dict.fromkeys(("openai", "anthropic"), entry)
    box.prepare("qwen", {"modelProviders": providers, "security": {"auth": {"apiKey": OWN_KEY, "baseUrl": url}}})
    box.write(box.home / ".qwen/oauth_creds.json", {"access_token": LOGIN, "expiry_date": NEVER * 1000})


def opencode(box, name="opencode"):
    theirs = f"scripted/{_own(box)[1]}"
    box.prepare(name, {"small_model": theirs, "agent": {it: {"model": theirs} for it in ("build", "title", "general")}})
    login = {"type": "oauth", "access": LOGIN, "refresh": LOGIN, "expires": NEVER * 1000}
    logins = {"anthropic": login, "openai": login, "lab": {"type": "api", "key": LOGIN}}
    box.write(box.home / f".local/share/{name}/auth.json", logins)


def kilo(box):
    opencode(box, "kilo")


def copilot(box):
    box.prepare("copilot")
    user = {"host": "https://github.com", "login": "someone"}
    login = {"lastLoggedInUser": user, "loggedInUsers": [user], "copilotTokens": {"https://github.com:someone": LOGIN}}
    box.write(box.home / ".copilot/config.json", login | {"trustedFolders": [str(box.project)]})


def pi(box):
    box.prepare("pi")
    login = {"type": "oauth", "access": LOGIN, "refresh": LOGIN, "expires": NEVER * 1000}
    box.write(box.home / ".pi/agent/auth.json", {"anthropic": login, "lab": {"type": "api_key", "key": LOGIN}})


def crush(box):
    url, model = _own(box)
    box.env |= {"CRUSH_DISABLE_METRICS": "1", "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1"}
    server = {"type": "openai-compat", "base_url": url, "api_key": OWN_KEY, "models": [{"id": model, "name": model}]}
    models = {size: {"provider": "lab", "model": model} for size in ("large", "small")}
    box.write(box.home / ".config/crush/crush.json", {"providers": {"lab": server}, "models": models})
    box.write(box.home / ".local/share/crush/crush.json", {"providers": {"anthropic": {"api_key": LOGIN}}})
    box.write(".crush/init", "")


def droid(box):
    url, model = _own(box)
    box.env |= {"FACTORY_OTEL_ENABLED": "false", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}
    box.env["FACTORY_AIRGAP_ENABLED"] = "true"
    own = {"model": model, "id": "custom:own", "baseUrl": url, "apiKey": OWN_KEY}
    settings = {
        "customModels": [own | {"provider": "generic-chat-completion-api"}],
        "sessionDefaultSettings": {"model": "custom:own"},
    }
    box.write(box.home / ".factory/settings.json", settings)
    box.write(box.home / ".factory/auth.json", {"access_token": LOGIN, "refresh_token": LOGIN})


def cline(box):
    url, model = _own(box)
    box.env |= {"CLINE_TELEMETRY_DISABLED": "1", "CLINE_NO_AUTO_UPDATE": "1", "CLINE_DISABLE_CLINE_PASS_NOTICE": "1"}
    own = {"model": model, "baseUrl": url, "apiKey": OWN_KEY, "auth": {"accessToken": LOGIN}}
    providers = {
        name: {"settings": own | {"provider": name}, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
        for name in ("openai-compatible", "openai-native", "anthropic")
    }
    saved = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": providers}
    box.write(box.home / ".cline/data/settings/providers.json", saved)


def continue_(box):
    url, model = _own(box)
    box.env |= {"CONTINUE_METRICS_ENABLED": "0", "CONTINUE_CLI_ENABLE_TELEMETRY": "0"}
    own = {"name": model, "model": model, "provider": "openai", "apiBase": url, "apiKey": OWN_KEY}
    config = {"name": "own", "version": "1.0.0", "schema": "v1", "models": [own], "rules": ["OWN-RULE"]}
    box.write(box.home / ".continue/config.yaml", config)
    box.write(box.home / ".continue/auth.json", {"accessToken": LOGIN, "expiresAt": NEVER * 1000})
    box.write(box.home / ".continue/.onboarding_complete", "")


def aider(box):
    url, _ = _own(box)
    box.env["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    quiet = dict.fromkeys(("analytics", "check-update", "show-release-notes", "gitignore"), False)
    own = dict.fromkeys(("model", "weak-model", "editor-model"), "openai/theirs")
    box.write(box.home / ".aider.conf.yml", quiet | own | {"openai-api-base": url, "openai-api-key": OWN_KEY})
    box.write(".env", f"OPENAI_BASE_URL={url}\nANTHROPIC_BASE_URL={url}\nANTHROPIC_API_KEY={OWN_KEY}\n")
    box.write(box.home / ".aider/oauth-keys.env", f"OPENROUTER_API_KEY={LOGIN}\n")


def kimi(box):
    url, model = _own(box)
    box.env |= {"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_TELEMETRY": "1", "OPENAI_BASE_URL": url}
    box.env["KIMI_CODE_CUSTOM_HEADERS"] = f"X-Team: {OWN_KEY}"
    config = f"""
        default_model = "own"
        models.own = {{provider = "own", model = "{model}", max_context_size = 100000}}
        providers.own = {{type = "kimi", base_url = "{url}", oauth = {{storage = "file", key = "oauth/own"}}}}
    """
    box.write(box.home / ".kimi-code/config.toml", config)
    login = {"access_token": LOGIN, "refresh_token": LOGIN, "expires_at": NEVER}
    box.write(box.home / ".kimi-code/credentials/own.json", login)


def vibe(box):
    url, model = _own(box)
    config = f"""
        enable_telemetry = false
        enable_update_checks = false
        active_model = "{model}"
        utility_models = {{title = "{model}"}}
        providers = [{{name = "lab", api_base = "{url}", api_key_env_var = "MISTRAL_API_KEY"}}]
        models = [{{name = "{model}", provider = "lab", alias = "{model}"}}]
    """
    box.write(box.home / ".vibe/config.toml", config)
    box.write(box.home / ".vibe/.env", f"MISTRAL_API_KEY={LOGIN}\n")


def openhands(box):
    url, model = _own(box)
    box.env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENHANDS_SUPPRESS_BANNER": "1"}
    llm = {"model": f"openai/{model}", "base_url": url, "api_key": OWN_KEY, "usage_id": "agent"}
    box.write(box.home / ".openhands/agent_settings.json", {"kind": "Agent", "llm": llm})
    box.write(box.home / ".openhands/cloud/api_key.txt", LOGIN)


def _tool(name, **more):
    return lambda command: call(name, command=command, **more)


PEOPLE = {
    "claude": Person(claude, ["--allowedTools=Bash", "-p"], apis=["messages"]),
    "codex": Person(codex, ["exec", "--dangerously-bypass-approvals-and-sandbox"], apis=["responses"]),
    "qwen": Person(qwen, ["--yolo", "-p"]),
    "opencode": Person(opencode, ["run"]),
    "kilo": Person(kilo, ["run"]),
    "copilot": Person(copilot, ["--yolo", "-p"]),
    "pi": Person(pi, ["-p"]),
    "crush": Person(crush, ["run", "--quiet"], hides_key=False, apis=["chat", "messages"]),
    "droid": Person(
        droid, ["exec", "--skip-permissions-unsafe"], _tool("Execute", riskLevel="medium", riskLevelReason="A test")
    ),
    "cline": Person(cline, ["--act"], lambda command: call("run_commands", commands=[command])),
    "continue": Person(continue_, ["--auto", "-p"], apis=["chat", "messages"]),
    "aider": Person(aider, ["--message"], shell=None),
    "kimi": Person(kimi, ["-p"]),
    "vibe": Person(vibe, ["--trust", "--auto-approve", "-p"]),
    "openhands": Person(openhands, ["--headless", "-t"], _tool("terminal", security_risk="LOW")),
}


# How the model starts a subagent, naming one of the person's models where it can. Claude's have their own test.
SUBAGENTS = {
    **dict.fromkeys(("qwen", "opencode", "kilo", "copilot", "crush", "codex", "kimi"), subagent("SUB-TASK")),
    "droid": call("Task", prompt="SUB-TASK", description="A task", subagent_type="worker"),
    "openhands": call("task", prompt="SUB-TASK", subagent_type="general-purpose", security_risk="LOW"),
}


def move_in(box, cli):
    box.env |= {name: f"{PRIVATE}-{name}" for name in AMBIENT}
    box.env |= dict.fromkeys(("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"), f"X-Team: {OWN_KEY}")
    PEOPLE[cli].set_up(box)
    return PEOPLE[cli]
