"""A test server with no SDK: it starts at once, and misbehaves on request. `bare.py [HABIT] [TOOL…]`"""

import json
import os
import signal
import subprocess
import sys
import time

habit, *extra = sys.argv[1:] or [""]
tools = ["echo", "where", "crash", "hang", "babble", "grow", *extra]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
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
        return about | {"protocolVersion": "2025-06-18"}
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if habit == "modern" else {}
    if method == "server/discover" and modern:
        return modern | {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    if method == "tools/list":  # two to a page
        start = int(params.get("cursor", 0))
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
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        send(id=request["id"], **{"result": result} if result else {"error": {"code": -32601, "message": "No."}})
if habit == "clings":
    time.sleep(3600)
