"""The MCP servers that the person has in Gemini CLI."""

from collections.abc import Iterator

from plugloom.adapters.common.files import merged, section
from plugloom.adapters.common.servers import Entry, Search, apply_lists, entries_in


def find(search: Search) -> Iterator[Entry]:
    files = [folder / ".gemini/settings.json" for folder in (search.home("GEMINI_CLI_HOME"), search.project)]
    layers = {file: search.read(file) for file in files}
    switches = search.read(files[0].with_name("mcp-server-enablement.json"))
    for file, layer in layers.items():
        entries = entries_in(section(layer, "mcpServers"), file, timeouts_a_second=1000)
        apply_lists(entries, section(merged(*layers.values()), "mcp"))
        for entry in entries:
            entry.off |= section(switches, entry.name.lower()).get("enabled") is False
            yield entry
