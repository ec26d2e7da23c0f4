"""Agents that speak the Claude mod's protocol with next to no work of their own, so that it is the server we time."""

import heapq
import itertools
import json
import os
import random
import selectors
import socket
import sys
import time
from pathlib import Path

from plugloom.adapters.common.bridge import PROTOCOL
from tests.rig import ROOT
from tests.rig.puppets import control

from .calls import EVERY_CARD, rules

OUTPUT = "ok: a line of ordinary output\n" * 30


class Caller:
    """One agent, on one connection. Its events go round: a tool call, then its result."""

    def __init__(self, path, token="none"):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self._head = f"POST /agent/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n".encode()
        self._numbers, self._seen, self.sent_at = itertools.count(1), 0, 0.0
        call = {"id": "call-#C", "tool": "Bash", "input": {"command": "echo #C", "description": "Say a number"}}
        result = {"name": "tool_finished", **call, "text": OUTPUT, "result": {"stdout": OUTPUT, "stderr": ""}}
        events = ({"name": "tool_called", **call, "verdict": {"decision": "allow"}}, result)
        self.result, self._bodies = result, [self.body(event) for event in events]
        self.ask(self.body({"name": "hello", "info": {}, "session": "bench", "turns": 0}))

    def body(self, event):
        process = {"from": "bench", "session": "bench", "background": False, "interactive": False}
        whole = json.dumps(
            {**process, "protocol": PROTOCOL, "until": 1e11, "seen": "#S", "events": [{"number": "#N", **event}]}
        )
        return whole.replace('"#N"', "#N").replace('"#S"', "#S").encode()

    def send(self, body=None):
        number = next(self._numbers)
        body = (body or self._bodies[number % 2].replace(b"#C", b"%d" % (number // 2))).replace(
            b"#N", b"%d" % number, 1
        )
        body = body.replace(b"#S", b"%d" % self._seen, 1)
        self.sent_at = time.perf_counter()
        self.socket.sendall(b"%bContent-Length: %d\r\n\r\n%b" % (self._head, len(body), body))

    def receive(self):
        """The seconds that the answer took."""
        reply = self.socket.recv(1 << 16)
        while not reply.endswith(b"}"):
            reply += self.socket.recv(1 << 16)
        took = time.perf_counter() - self.sent_at
        assert reply.startswith(b"HTTP/1.1 200"), reply
        if b'"version"' in reply:
            self._seen = json.loads(reply.partition(b"\r\n\r\n")[2])["version"]
        return took

    def ask(self, body=None):
        self.send(body)
        return self.receive()


def on_host(box, agents, rule_count=100):
    """Agents on the sandbox's host, each with every card."""
    box.write(".plugloom/reminders.json", rules(rule_count))
    box.write(box.bin / "notify-send", "#!/bin/sh\n", executable=True)  # without one, the notify card fails
    request = {"cli": "claude", "cwd": str(box.project), "env": box.env, "cards": EVERY_CARD}
    with control(box) as api:
        launched = [
            api.post("/v1/launches", json=request | {"launcher": [os.getpid(), os.getpgrp()]}).raise_for_status().json()
            for _ in range(agents)
        ]
        tokens = [json.loads(Path(one["folder"], "agent.json").read_text())["token"] for one in launched]
        callers = [Caller(box.plugloom_home / "run/host.sock", token) for token in tokens]
        arrows = [arrow for agent in api.get("/v1/agents").json() for arrow in agent["arrows"]]
    troubles = {arrow["card"]: arrow["reason"] for arrow in arrows if arrow["state"] not in ("live", "partly")}
    assert not troubles, troubles
    return callers


def on_empty(box, agents):
    path = box.root / f"empty-{agents}.sock"
    box.start([sys.executable, "-m", "bench.empty", path], cwd=ROOT).stdout.readline()
    return [Caller(path) for _ in range(agents)]


def flat_out(callers, events):
    """Events a second, with each caller sending its next as soon as it has an answer."""
    with selectors.DefaultSelector() as ready:
        began = time.perf_counter()
        for caller in callers:
            ready.register(caller.socket, selectors.EVENT_READ, caller)
            caller.send()
        answered = 0
        while answered < events:
            for key, _ in ready.select():
                key.data.receive()
                answered += 1
                if answered + len(callers) <= events:
                    key.data.send()
    return events / (time.perf_counter() - began)


def paced(callers, rate, seconds):
    """The time of each answer, with each caller sending `rate` events a second."""
    chance, began, times = random.Random(1), time.perf_counter(), []
    due = sorted((began + chance.random() / rate, index) for index in range(len(callers)))
    with selectors.DefaultSelector() as ready:
        while due or ready.get_map():
            for key, _ in ready.select(max(due[0][0] - time.perf_counter(), 0) if due else None):
                moment, index = key.data
                times.append(callers[index].receive())
                ready.unregister(key.fileobj)
                if moment - began < seconds:
                    heapq.heappush(due, (moment + 1 / rate, index))
            if due and due[0][0] <= time.perf_counter():
                turn = heapq.heappop(due)
                callers[turn[1]].send()
                ready.register(callers[turn[1]].socket, selectors.EVENT_READ, turn)
    return sorted(times)
