"""A tool call in the real Claude Code."""

import json
import shlex
import socketserver
import sys
import threading

from .calls import EVERY_CARD, InTerminal, Setup, compare

SIX_CARDS = ("caveman", "dangerous", "observer", "radar", "reminders", "tokensaver")
EMPTY_HOOK = {
    "type": "command",
    "command": shlex.join([sys.executable, "-c", "import json, sys; json.load(sys.stdin)"]),
}
PASSING_MOD = """export function register(on) {
  on("tool.call", async ($, e, next) => {
    const result = await next(e);
    const socketPath = SOCKET;
    const body = JSON.stringify(result);
    if (socketPath) await $.http.fetch("http://localhost/", { method: "POST", socketPath, body });
    return result;
  });
  on("tool.check", ($, e, next) => next(e));
  on("session.append", { door: "tool-result" }, ($, e, next) => next(e));
  on("turn.step", async function* ($, e, next) { return yield* next(e); });
}"""


class AnswerAtOnce(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(1 << 16)
        self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def passing_mod(stack, *, asks=False):
    """The hooks that our mod has on each call. With `asks`, it sends each result to a server that does nothing."""
    mod = Setup(stack, "claude", args=["--plugin-dir=mod"])
    socket = ""
    if asks:
        socket = str(mod.box.tmp / "socket")
        server = stack.enter_context(socketserver.UnixStreamServer(socket, AnswerAtOnce))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
    mod.box.write("mod/.claude-plugin/plugin.json", {"name": "passing"})
    mod.box.write("mod/hooks/hooks.json", {"modules": ["./register.js"]})
    mod.box.write("mod/hooks/register.js", PASSING_MOD.replace("SOCKET", json.dumps(socket)))
    return mod


def setups(stack):
    hooks = {event: [{"hooks": [EMPTY_HOOK]}] for event in ("PreToolUse", "PostToolUse")}
    return {
        "no hooks": Setup(stack, "claude"),
        "an empty Python hook, before and after": Setup(stack, "claude", settings={"hooks": hooks}),
        "a mod that only passes events on": passing_mod(stack),
        "the same, and one request to an idle server": passing_mod(stack, asks=True),
        "plugloom, no arrows": Setup(stack, "claude", cards=()),
        "plugloom, six cards": Setup(stack, "claude", cards=SIX_CARDS),
        "six cards, on a call with a rule's word": Setup(stack, "claude", cards=SIX_CARDS, command="echo deploy {n}"),
        "plugloom, every card": Setup(stack, "claude", cards=EVERY_CARD),
    }


def in_terminal(stack):
    return {
        "in a terminal, no hooks": InTerminal(stack, "claude"),
        "in a terminal, no arrows": InTerminal(stack, "claude", cards=()),
        "in a terminal, every card": InTerminal(stack, "claude", cards=EVERY_CARD),
    }


def rewritten(stack):
    """RTK's answer for a command is kept, so one that is new each time is timed too."""
    cards = {"cards": EVERY_CARD, "rewritten": True}
    return {
        "git log, no hooks": Setup(stack, "claude", command="git log -1{n}"),
        "rtk git log, no hooks": Setup(stack, "claude", command="rtk git log -1{n}"),
        "git log, rewritten, new each time": Setup(stack, "claude", command="git log -1{n}", **cards),
        "git log, rewritten, seen before": Setup(stack, "claude", command="git log -1", **cards),
    }


def main():
    added = compare(setups)
    share = added["plugloom, every card"] / added["an empty Python hook, before and after"]
    print(f"The cards add {share:.3f} of what the empty Python hook adds (1/6 is 0.167).")
    compare(in_terminal)
    compare(rewritten, rounds=3)
