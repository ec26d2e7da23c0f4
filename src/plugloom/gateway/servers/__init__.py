"""MCP servers. Only `connection` and `oauth` import the SDK, and they are loaded in a thread when first needed."""
