"""The MCP servers that the person has in OpenCode, or in Kilo Code, which has the same settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from plugloom.adapters.common.files import merged, section
from plugloom.adapters.common.servers import Entry, Search, entries_in


def find(search: Search) -> Iterator[Entry]:
    for cli in ("opencode", "kilo"):
        own = search.home("XDG_CONFIG_HOME", ".config") / cli
        named = [folder / f"{cli}.{ending}" for folder in (own, search.project) for ending in ("json", "jsonc")]
        layers = {file: search.read(file) for file in (own / "config.json", *named)}
        settings = merged(*layers.values())
        for file, layer in layers.items():
            for entry in entries_in(section(layer, "mcp"), file, timeouts_a_second=1000):
                entry.off = section(settings, "mcp", entry.name).get("enabled") is False
                _apply_rules(entry, settings)
                yield entry


def _apply_rules(entry: Entry, settings: Mapping[str, Any]) -> None:
    """A server's tool is `<server>_<tool>` there."""
    for pattern, says in {**section(settings, "tools"), **section(settings, "permission")}.items():
        if pattern != f"{entry.name}*" and not pattern.startswith(f"{entry.name}_"):
            continue
        if says is False or says == "deny":
            entry.withhold(pattern.removeprefix(entry.name).removeprefix("_"))
