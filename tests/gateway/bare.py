"""A test server with no SDK: it starts at once, and misbehaves on request. `bare.py [HABIT] [TOOL…]`"""

import json
import os
import signal
import subprocess
import sys
import time

habit, *extra = sys.argv[1:] or [""]
tools = ["echo", "where", "crash", "hang", "babble", "grow", *extra]
counted, client = [], {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method, **params):
    """Put a request to the client, and wait for its answer."""
    send(id="own", method=method, params=params)
    return next(message for message in map(json.loads, sys.stdin) if message.get("id") == "own")


def call(name, arguments):
    if name == "count":
        counted.append(1)
        print("debug: counting", flush=True)
        return f"count {len(counted)}"
    if name == "roots":
        return json.dumps(ask("roots/list").get("result") if "roots" in client else None)
    if name == "question":
        form = {"type": "object", "properties": {"colour": {"type": "string"}}}
        return json.dumps(ask("elicitation/create", message="Which colour?", requestedSchema=form).get("result"))
    if name == "given":
        return json.dumps({"argv": sys.argv, "arguments": arguments, "client": client})
    if name == "crash":
        sys.exit(f"the fuse blew near {os.environ.get('BARE_SECRET')}")
    if name == "hang":
        print("stuck in the mud", file=sys.stderr, flush=True)
        time.sleep(3600)
    if name == "babble":
        print("\x1b[31mnot JSON at all", flush=True)
    if name == "grow":
        tools.append("sprout")
        send(method="notifications/tools/list_changed")
    if name == "where":
        return json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ), "child": child})
    return f"{name}: {arguments.get('text')}"


def answer(method, params):
    if method == "initialize" and habit != "modern":
        about = {"serverInfo": {"name": "bare", "version": "1"}, "capabilities": {"tools": {"listChanged": True}}}
        client.update(params["capabilities"])
        if habit == "sloppy":
            about["capabilities"] |= {"prompts": {}, "resources": {}}
        return about | {"protocolVersion": "2025-06-18"}
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if habit == "modern" else {}
    if method == "server/discover" and modern:
        return modern | {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "prompts/list":
        return {"prompts": None}
    if method == "tools/list" and habit == "sloppy" and "cursor" not in params:
        union = {"name": "union", "inputSchema": {"anyOf": [{"type": "object"}, {"type": "string"}]}}
        return {"tools": [union], "nextCursor": ""}
    if method == "tools/list" and habit == "union":
        union = {"name": "union", "inputSchema": {"anyOf": [{"type": "object"}, {"type": "string"}]}}
        return {"tools": [union, *({"name": name, "inputSchema": {"type": "object"}} for name in tools)]}
    if method == "tools/call" and modern and params["name"] == "question":
        if "inputResponses" in params:
            return modern | {"content": [{"type": "text", "text": json.dumps(params["inputResponses"]["q"])}]}
        form = {"message": "Which colour?", "requestedSchema": {"type": "object", "properties": {}}}
        return {
            "resultType": "input_required",
            "inputRequests": {"q": {"method": "elicitation/create", "params": form}},
        }
    if method == "tools/list":  # two to a page
        start = int(params.get("cursor") or 0)
        page = [{"name": name, "inputSchema": {"type": "object"}, "x-own": 1} for name in tools[start : start + 2]]
        return modern | {"tools": page} | ({"nextCursor": str(start + 2)} if tools[start + 2 :] else {})
    if method == "tools/call":
        return modern | {"content": [{"type": "text", "text": call(params["name"], params.get("arguments", {}))}]}
    return None


child = None
with open(os.environ.get("BARE_STARTS", os.devnull), "a") as starts:
    print(time.monotonic(), file=starts)
while os.path.exists(os.environ.get("BARE_GATE", "")):
    time.sleep(0.02)
if habit == "dies":
    sys.exit("no database here")
if habit == "mute":
    print("waiting for a lock", file=sys.stderr, flush=True)
    time.sleep(3600)
while habit == "floods":
    print("y\n" * 10_000)
if habit == "greets":
    print("Welcome to bare 1.0", flush=True)
if habit == "clings":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "3600"]).pid
for request in map(json.loads, sys.stdin):
    if "id" in request and request["method"] != "resources/list":  # that one gets no answer at all
        result = answer(request["method"], request.get("params") or {})
        send(id=request["id"], **{"result": result} if result else {"error": {"code": -32601, "message": "No."}})
if habit == "clings":
    time.sleep(3600)
