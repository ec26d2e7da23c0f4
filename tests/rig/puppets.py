"""Stand-ins for CLIs, for crowds and odd states. They speak to a real host as Claude Code's mod does, or by hooks."""

import itertools
import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import httpx2
from websockets.sync import client as websocket

from plugloom.adapters.common.bridge import PROTOCOL
from plugloom.adapters.common.hooks.commands import hook_command
from plugloom.host.saved_launch import SavedLaunch


def control(sandbox):
    """A client of the sandbox's control API, with the person's token. Its `address` is what `plugloom open` prints."""
    address = sandbox.plugloom("open", "--print").strip()
    url, token = address.split("/#token=")
    client = httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=90, trust_env=False)
    client.address, client.url, client.token = address, url, token
    return client


class Puppet:
    clock = staticmethod(time.time)

    def __init__(self, sandbox, api, name, *, cwd=None, model="claude-sonnet-4-5", protocol=PROTOCOL):
        request = {"cli": "claude", "name": name, "cwd": str(cwd or sandbox.project), "env": sandbox.env}
        launched = api.post("/v1/launches", json=request | {"launcher": [os.getpid(), os.getpgrp()], "terminal": True})
        self.id, self.name = launched.raise_for_status().json()["id"], name
        self.token = json.loads(Path(launched.json()["folder"], "agent.json").read_text())["token"]
        self._api, self._numbers, self._protocol = api, itertools.count(1), protocol
        self.actions = []
        """What the host has had it do, as names and arguments."""
        self._cwd = Path(cwd or sandbox.project)
        self.reconnect()
        self.send("step_began", model=model)
        self.send("step_ended")

    def reconnect(self):
        self._line = self._connect()
        self.send("hello", info={}, session=self.id, turns=0)
        threading.Thread(target=self._poll, daemon=True).start()

    def send(self, name, **fields):
        event = {"name": name, "number": next(self._numbers), **fields}
        return self.post("events", events=[event], until=self.clock() + 600).get("answer")

    def post(self, route, **body):
        return self._post(self._line, route, body)

    def status(self, status):
        """busy, waiting or idle."""
        self.send("status", status=status)

    def subagent(self, description):
        self.send("subagent_started", agentId=description, description=description, kind="Explore")
        return description

    def tool(self, tool, subagent=None, **args):
        """A whole tool call. Returns what the plugins said to the model after it."""
        call = {"tool": tool, "input": args, "id": f"call-{next(self._numbers)}", "agentId": subagent}
        self.send("tool_called", verdict={"decision": "allow"}, **call)
        return self.send("tool_finished", text="done", **call).get("text", "")

    def ask(self, dialog, tool="Bash", subagent=None, **args):
        """Open a dialog that can be answered from the inbox."""
        self.send("permission_asked", dialog=dialog, tool_name=tool, tool_input=args, checks=[], agentId=subagent)
        self.status("waiting")

    def answers(self):
        return [(args["dialog"], args["decision"]) for name, args in self.actions if name == "answer"]

    def prompt(self, text):
        self.status("busy")
        self.send("prompted", text=text, origin={"kind": "composer"})

    def turn(self, prompt, files, answer="Done."):
        """A whole turn that writes files, each by a call of its own."""
        self.prompt(prompt)
        for name, text in files.items():
            path = self._cwd / name
            call = {"tool": "Write", "input": {"file_path": str(path), "content": text}, "id": f"{prompt} {name}"}
            self.send("tool_called", verdict={"decision": "allow"}, **call)
            path.write_text(text)
            self.send("tool_finished", text="done", **call)
        self.send("turn_ended", answer=answer)
        self.status("idle")

    def end(self):
        self._api.post(f"/v1/launches/{self.id}/exit").raise_for_status()

    def _connect(self):
        return HTTPConnection(self._api.base_url.host, self._api.base_url.port)

    def _post(self, line, route, body):
        process = {
            "protocol": self._protocol,
            "from": "puppet",
            "session": self.id,
            "background": False,
            "interactive": True,
            "events": [],
        }
        line.request("POST", f"/agent/{route}", json.dumps(process | body), {"Authorization": f"Bearer {self.token}"})
        response = line.getresponse()
        if response.status != 200:
            raise HTTPException(response.read())
        reply = json.loads(response.read())
        for action in reply.get("actions", ()):
            self.actions.append((action["name"], action["args"]))
            events = [{"name": "result", "id": action["id"], "value": True}]
            if action["name"] == "answer":
                events.append({"name": "dialog_closed", "dialog": action["args"]["dialog"]})
            self._post(line, "events", {"events": events})
        return reply

    def _poll(self):
        line, seen = self._connect(), None
        with suppress(OSError, HTTPException):
            while True:
                seen = self._post(line, "poll", {"seen": seen}).get("version", seen)


class HookPuppet:
    """A stand-in for Codex, which runs the real hook client."""

    def __init__(self, sandbox, api, name, *, cwd=None):
        request = {"cli": "codex", "name": name, "cwd": str(cwd or sandbox.project), "env": sandbox.env}
        launched = api.post("/v1/launches", json=request | {"launcher": [os.getpid(), os.getpgrp()]})
        self._launch = SavedLaunch.load(Path(launched.raise_for_status().json()["folder"])).launch

    def hook(self, event, **payload):
        """What the hook prints."""
        command, given = ["sh", "-c", hook_command(self._launch, event)], json.dumps(payload)
        return subprocess.run(command, input=given, capture_output=True, text=True, timeout=60, check=True).stdout


def connect(api, path, token=None, **options):
    """A WebSocket as the page opens it."""
    offered = ["plugloom", f"bearer.{api.token if token is None else token}"]
    return websocket.connect(api.url.replace("http", "ws") + path, subprotocols=offered, proxy=None, **options)


def arrows_of(api, agent):
    return {arrow["card"]: arrow for arrow in api.get(f"/v1/agents/{agent}").json()["arrows"]}
