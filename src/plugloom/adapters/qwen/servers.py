"""The MCP servers that the person has in Qwen Code."""

from collections.abc import Iterator

from plugloom.adapters.common.files import merged, section
from plugloom.adapters.common.servers import Entry, Search, apply_lists, apply_rules, entries_in


def find(search: Search) -> Iterator[Entry]:
    files = (search.home("QWEN_HOME", ".qwen") / "settings.json", search.project / ".qwen/settings.json")
    layers = {file: search.read(file) for file in files}
    settings = merged(*layers.values())
    for file, layer in layers.items():
        entries = entries_in(section(layer, "mcpServers"), file, timeouts_a_second=1000)
        for entry in entries:
            written = section(layer, "mcpServers", entry.name)
            if "url" in written and not written.keys() & {"httpUrl", "type"}:  # a bare `url` is the older transport
                entry.fields["sse"] = True
        apply_lists(entries, section(settings, "mcp"))
        apply_rules(entries, section(settings, "permissions"))
        yield from entries
