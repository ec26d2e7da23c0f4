"""The MCP servers that the person has in Claude Code."""

from collections.abc import Iterator

from plugloom.adapters.common.files import merged, section, strings
from plugloom.adapters.common.servers import Entry, Search, apply_rules, entries_in


def find(search: Search) -> Iterator[Entry]:
    own_file, shared_file = search.home("CLAUDE_CONFIG_DIR") / ".claude.json", search.project / ".mcp.json"
    own = search.read(own_file)
    here = section(own, "projects", str(search.project))
    entries = []
    for table, file in ((own, own_file), (here, own_file), (search.read(shared_file), shared_file)):
        entries += entries_in(section(table, "mcpServers"), file, timeouts_a_second=1000)
    files = (
        search.home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json",
        search.project / ".claude/settings.json",
        search.project / ".claude/settings.local.json",
    )
    settings = merged(here, *map(search.read, files))
    apply_rules(entries, section(settings, "permissions"))
    off = strings(settings.get("disabledMcpServers")) + strings(settings.get("disabledMcpjsonServers"))
    for entry in entries:
        entry.off |= entry.name in off
        yield entry
