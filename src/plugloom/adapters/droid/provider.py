"""Droid on the person's own model server."""

from plugloom.adapters.common.base import Json, ModelRoute
from plugloom.adapters.common.files import section
from plugloom.adapters.common.providers import KEY_VAR, output_limit, sdk_url

MODEL_FLAGS = ("-m", "--model", "--spec-model", "--worker-model", "--validator-model")

_TYPES = {"chat": "generic-chat-completion-api", "responses": "openai", "messages": "anthropic"}
_ID = "custom:plugloom"
_ROLES = {
    "sessionDefaultSettings": ("model", "specModeModel"),
    "subagentModelSettings": ("lightModel", "mediumModel", "heavyModel"),
    "missionModelSettings": ("workerModel", "validationWorkerModel"),
}


def settings_for(route: ModelRoute, own: Json) -> Json:
    """The settings that send every model call along the route."""
    model: Json = {
        "id": _ID,
        "model": route.model,
        "displayName": f"{route.model} ({route.provider})",
        "provider": _TYPES[route.api],
        "baseUrl": sdk_url(route),
        "apiKey": f"${{{KEY_VAR}}}",
    }
    if route.context:
        model |= {"maxContextLimit": route.context, "maxOutputTokens": output_limit(route.context)}
    settings: Json = {"customModels": [model], "compactionModel": _ID, "missionOrchestratorModel": _ID}
    for name, roles in _ROLES.items():
        settings[name] = {**section(own, name), **dict.fromkeys(roles, _ID)}
    return settings
