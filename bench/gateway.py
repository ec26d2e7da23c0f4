"""A tool call through the gateway against a direct connection, from the SDK's client, taking turns in one run."""

import asyncio
import os
import time
from statistics import median

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from plugloom.testing.model import ScriptedModel
from tests.gateway.scenes import BARE, LAB, PUBLIC, serve_lab, serve_public
from tests.gateway.standin import Loom
from tests.rig import pinned_sandbox

WARM_UP, ROUNDS = 50, 500


async def compare(loom, card, target, field):
    """The median seconds of a direct call and of one through the gateway."""

    def connect(to):
        if isinstance(to, list):
            started = StdioServerParameters(command=to[0], args=to[1:], env=loom.box.env, cwd=loom.box.project)
            to = stdio_client(started, errlog=quiet)
        return Client(to, mode="legacy")

    loom.add(card, target) if isinstance(target, list) else loom.add(card, url=target)
    with open(os.devnull, "w") as quiet:
        async with connect(target) as direct, connect(loom.command(card, "--with", card)) as gateway:
            ways = [(direct, "echo", []), (gateway, f"{card}__echo", [])]
            for _ in range(WARM_UP + ROUNDS):
                for client, tool, times in ways:
                    began = time.perf_counter()
                    result = await client.call_tool(tool, {field: "ping"})
                    times.append(time.perf_counter() - began)
                    assert "ping" in result.content[0].text
    return [median(times[WARM_UP:]) for _, _, times in ways]


def main():
    with ScriptedModel() as model, pinned_sandbox(model) as box:
        loom = Loom(box)
        servers = {
            "our Python SDK server, stdio": (LAB, "text"),
            "our Python SDK server, HTTP": (serve_lab(box)[0], "text"),
            "the Node reference server, stdio": ([PUBLIC], "message"),
            "the Node reference server, HTTP": (serve_public(box), "message"),
            "a server that does no work, stdio": (BARE, "text"),
        }
        for number, (title, server) in enumerate(servers.items()):
            direct, through = (1000 * seconds for seconds in asyncio.run(compare(loom, f"s{number}", *server)))
            added = f"{through - direct:+.2f} ms"
            print(f"{title:<34} {through:.2f} ms against {direct:.2f}, {added}  {through / direct:.2f}×")
