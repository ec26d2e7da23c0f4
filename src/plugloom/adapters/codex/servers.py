"""The MCP servers that the person has in Codex."""

from collections.abc import Iterator

from plugloom.adapters.common.files import merged, section
from plugloom.adapters.common.servers import Entry, Search, entries_in


def find(search: Search) -> Iterator[Entry]:
    """A project's file may add to a server of the person's, such as by switching one of its tools off."""
    own_file, project_file = search.home("CODEX_HOME", ".codex") / "config.toml", search.project / ".codex/config.toml"
    own, project = (section(search.read(file), "mcp_servers") for file in (own_file, project_file))
    for name in {**own, **project}:
        server = {**merged(section(own, name), section(project, name))}
        server |= {key: value for key, value in section(project, name).items() if isinstance(value, list)}
        settings_of_tools = section(server.pop("tools", None))
        server.pop("default_tools_approval_mode", None)  # Codex's rules reader applies it to the card
        others = [tool for tool, settings in settings_of_tools.items() if set(section(settings)) - {"approval_mode"}]
        for entry in entries_in({name: server}, project_file if name in project else own_file):
            entry.dropped += [f"tools.{tool}" for tool in others]
            yield entry
