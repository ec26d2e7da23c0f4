"""The MCP servers that the person has in Copilot CLI."""

from collections.abc import Iterator

from plugloom.adapters.common.files import section
from plugloom.adapters.common.servers import Entry, Search, entries_in


def find(search: Search) -> Iterator[Entry]:
    file = search.home("COPILOT_HOME", ".copilot") / "mcp-config.json"
    yield from entries_in(section(search.read(file), "mcpServers"), file, timeouts_a_second=1000)
