"""An MCP server with the tools that its arguments name. Each says its name and its `text` back."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


def answer(method, params):
    if method == "initialize":
        about = {"serverInfo": {"name": "db", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": about | {"protocolVersion": "2025-06-18"}}
    if method == "tools/list":
        return {
            "result": {"tools": [{"name": name, "description": name, "inputSchema": SCHEMA} for name in sys.argv[1:]]}
        }
    if method == "tools/call":
        return {"result": {"content": [{"type": "text", "text": f"{params['name']}: {params['arguments']['text']}"}]}}
    return {"result": {}} if method == "ping" else {"error": {"code": -32601, "message": "No such method."}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
