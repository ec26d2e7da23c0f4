# The MCP project's reference server: the gateway is tested on one that is not ours.
npm_tool mcp-everything mcp-server-everything
