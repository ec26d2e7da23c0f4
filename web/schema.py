"""Print the schemas of all that the host answers, as an OpenAPI document. `script/web` makes the page's types of it."""

import json
import pkgutil
from importlib import import_module

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from plugloom import server
from plugloom.plugins.checkpoints.requests import DiffReply, PlanReply
from plugloom.server.shapes import Reply


class WithoutTitles(GenerateJsonSchema):
    """A title would only repeat its field's name in a comment."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def descendants(parent: type[Reply]) -> list[type[Reply]]:
    return [model for child in parent.__subclasses__() for model in (child, *descendants(child))]


for module in pkgutil.walk_packages(server.__path__, "plugloom.server."):
    if not module.name.endswith("__main__"):
        import_module(module.name)

_, schema = models_json_schema(
    [(model, "serialization") for model in (*descendants(Reply), DiffReply, PlanReply)],
    ref_template="#/components/schemas/{model}",
    schema_generator=WithoutTitles,
)
info = {"title": "plugloom", "version": "1"}
print(json.dumps({"openapi": "3.1.0", "info": info, "components": {"schemas": schema["$defs"]}}))
