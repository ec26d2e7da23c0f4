"""A real host, with agents whose CLI is only the gateway's relay, so that a test is their MCP client."""

import itertools
import json
import subprocess
import threading

import httpx2

from tests.rig import until

# Started as Claude Code would be, it becomes the server that it is given.
CLAUDE = """#!/bin/sh
case "$1" in --mcp-config=*) exec python -I -S "$(dirname "${1#*=}")/relay.py" ;; esac
echo "2.1.358 (Claude Code)"
"""


class Loom:
    """The control API of a sandbox's host."""

    def __init__(self, box):
        self.box = box
        box.write(box.bin / "claude", CLAUDE, executable=True)
        box.plugloom("ls")

    def __call__(self, method, path, **body):
        run = self.box.plugloom_home / "run"
        headers = {"Authorization": f"Bearer {(run / 'token').read_text()}"}
        with httpx2.Client(
            transport=httpx2.HTTPTransport(uds=str(run / "host.sock"), verify=False), timeout=90
        ) as host:
            response = host.request(method, f"http://localhost/v1{path}", json=body or None, headers=headers)
        if response.is_error:
            raise RuntimeError(response.json()["detail"], response.json().get("field"))
        return response.json()

    @property
    def pid(self):
        return int((self.box.plugloom_home / "run/host.pid").read_text())

    def add(self, name, command=(), **fields):
        return self("POST", "/mcp", name=name, command=list(command), **fields)

    def card(self, name):
        return next((card for card in self("GET", "/cards") if card["name"] == name), None)

    def command(self, name, *options):
        return ["plugloom", "run", "--name", name, *options, "claude"]


class Agent:
    _names = (f"agent-{number}" for number in itertools.count(1))

    def __init__(self, loom, *options, capabilities=None, **start):
        self.loom, self.name = loom, next(self._names)
        self.process = loom.box.start(loom.command(self.name, *options), stdin=subprocess.PIPE, stderr=None, **start)
        self.heard, self._ids = [], itertools.count(1)
        threading.Thread(target=lambda: self.heard.extend(map(json.loads, self.process.stdout)), daemon=True).start()
        self.greeting = self.ask("initialize", protocolVersion="2025-06-18", capabilities=capabilities or {})
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def begin(self, method, **params):
        self.send(id=(request := next(self._ids)), method=method, params=params)
        return request

    def answer(self, request):
        """The result, or the whole message if it is an error."""
        message = until(lambda: next((message for message in self.heard if message.get("id") == request), None))
        return message.get("result", message)

    def ask(self, method, **params):
        return self.answer(self.begin(method, **params))

    def call(self, tool, /, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def text(self, tool, /, **arguments):
        return self.call(tool, **arguments)["content"][0]["text"]

    def where(self, card):
        return json.loads(self.text(f"{card}__where"))

    def reply(self, method, result):
        """Answer the server's request, and return its parameters."""
        asked = until(lambda: next((message for message in self.heard if message.get("method") == method), None))
        self.heard.remove(asked)
        self.send(id=asked["id"], result=result)
        return asked["params"]

    def tools(self):
        return {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}

    def notices(self, method):
        return [message.get("params") for message in self.heard if message.get("method") == f"notifications/{method}"]

    def on(self, card, **options):
        """Draw an arrow, and list again meanwhile, as a CLI does when it is told to."""
        path = f"/agents/{self.name}/arrows/{card}"
        drawing = threading.Thread(target=self.loom, args=("PUT", path), kwargs={"options": options})
        drawing.start()
        until(lambda: not drawing.is_alive() or (self.tools() and None))
        return self.arrow(card)

    def off(self, card):
        self.loom("DELETE", f"/agents/{self.name}/arrows/{card}")

    def arrow(self, card):
        (agent,) = (agent for agent in self.loom("GET", "/agents") if agent["name"] == self.name)
        return next((arrow for arrow in agent["arrows"] if arrow["card"] == card), None)

    def await_state(self, card, state):
        return until(lambda: (now := self.arrow(card))["state"] == state and now, explain=lambda: self.arrow(card))

    def end(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0
