"""The catalogues of an agent's arrows as one, and the way back from a listed name to its owner."""

from collections.abc import Sequence
from typing import NamedTuple

from plugloom.adapters.common.gateway_names import SERVER, listed_name

from .offer import Offer
from .protocol import Json


class Listed(NamedTuple):
    offer: Offer
    own: str
    """The name or URI by which its owner knows it."""
    listed: Json


class Listing:
    def __init__(self, offers: Sequence[Offer] = ()) -> None:
        self.sources = [offer.catalogue for offer in offers]
        self.tools: dict[str, Listed] = {}
        self.prompts: dict[str, Listed] = {}
        self.resources: dict[str, Listed] = {}
        self.templates: dict[str, Listed] = {}
        for offer in offers:
            for named, definitions in ((self.tools, offer.catalogue.tools), (self.prompts, offer.catalogue.prompts)):
                for definition in definitions:
                    name = listed_name(offer.name, definition["name"])
                    named[name] = Listed(offer, definition["name"], definition | {"name": name})
            _locate(self.resources, offer, offer.catalogue.resources, "uri")
            _locate(self.templates, offer, offer.catalogue.templates, "uriTemplate")
        self._with_resources = [offer for offer in offers if offer.catalogue.resources or offer.catalogue.templates]

    def listed(self, kind: str) -> list[Json]:
        return [item.listed for item in getattr(self, kind).values()]

    def changes_since(self, old: "Listing") -> list[str]:
        """The lists that a CLI has to fetch again."""
        lists = {"tools": ["tools"], "prompts": ["prompts"], "resources": ["resources", "templates"]}
        return [name for name, kinds in lists.items() if any(self.listed(kind) != old.listed(kind) for kind in kinds)]

    def owners(self, uri: str) -> list[tuple[Offer, str]]:
        """Who may have a resource, likeliest first, with its own URI. A tool's result can link to an unlisted one."""
        if item := self.resources.get(uri) or self.templates.get(uri):
            return [(item.offer, item.own)]
        for offer in self._with_resources:
            if uri.startswith(_alias(offer)):
                return [(offer, uri.removeprefix(_alias(offer)))]
        fitting = [item.offer for key, item in self.templates.items() if uri.startswith(key.partition("{")[0])]
        return [(offer, uri) for offer in dict.fromkeys(fitting or self._with_resources)]


def _locate(located: dict[str, Listed], offer: Offer, definitions: Sequence[Json], field: str) -> None:
    """URIs stay as they are, since results and descriptions mention them. Only one that is taken gets a prefix."""
    for definition in definitions:
        own = definition[field]
        uri = _alias(offer) + own if own in located and located[own].offer is not offer else own
        located[uri] = Listed(offer, own, definition | {field: uri})


def _alias(offer: Offer) -> str:
    return f"{SERVER}://{offer.name}/"
