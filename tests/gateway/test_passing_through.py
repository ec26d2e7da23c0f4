"""What a CLI gets through the gateway is what the server gave."""

import asyncio
import base64
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.gateway.lab import PNG, build
from tests.gateway.scenes import BARE, LAB, PUBLIC, serve_lab
from tests.rig import until


def direct_tools():
    async def listed():
        async with Client(build(), mode="legacy") as client:
            return (await client.list_tools()).tools

    return [tool.model_dump(by_alias=True, exclude_none=True) for tool in asyncio.run(listed())]


@pytest.mark.parametrize("transport", ["stdio", "http", pytest.param("sse", marks=pytest.mark.bulk)])
def test_everything_is_kept(loom, launch, tmp_path, transport):
    card = f"lab-{transport}"
    loom.add(card, LAB) if transport == "stdio" else loom.add(card, url=serve_lab(loom.box, transport)[0])
    agent = launch("--with", card)
    agent.await_state(card, "live")

    assert list(agent.tools().values()) == [tool | {"name": f"{card}__{tool['name']}"} for tool in direct_tools()]
    assert agent.text(f"{card}__echo", text="你好 \n🙂" * 100_000) == "echo: " + "你好 \n🙂" * 100_000
    assert agent.call(f"{card}__add", a=2**70, b=1)["structuredContent"] == {"total": 2**70 + 1}
    image = {"type": "image", "data": base64.b64encode(PNG).decode(), "mimeType": "image/png"}
    assert agent.call(f"{card}__picture")["content"] == [image]
    failed = agent.call(f"{card}__fail")
    assert failed["isError"] and "The beaker broke." in failed["content"][0]["text"]
    assert agent.call(f"{card}__refuse")["error"] == {
        "code": -32042,
        "message": "Not today.",
        "data": {"why": "closed"},
    }

    mark = tmp_path / "cancelled"
    asked = {"name": f"{card}__count", "arguments": {"mark": str(mark)}, "_meta": {"progressToken": "p"}}
    request = agent.begin("tools/call", **asked)
    until(lambda: len(agent.notices("progress")) == 2)
    assert agent.notices("progress")[1] == {"progressToken": "p", "progress": 2, "total": 2, "message": "step 2"}
    agent.send(method="notifications/cancelled", params={"requestId": request})
    until(mark.exists)

    prompt = f"{card}__greet"
    assert [prompt["name"] for prompt in agent.ask("prompts/list")["prompts"]] == [prompt]
    assert (
        agent.ask("prompts/get", name=prompt, arguments={"who": "Ada"})["messages"][0]["content"]["text"]
        == "Greet Ada."
    )
    typed = {"ref": {"type": "ref/prompt", "name": prompt}, "argument": {"name": "who", "value": "A"}}
    assert agent.ask("completion/complete", **typed)["completion"]["values"] == ["Ada"]
    assert [resource["uri"] for resource in agent.ask("resources/list")["resources"]] == ["lab://notes"]
    assert agent.ask("resources/read", uri="lab://shelf/7")["contents"][0]["text"] == "Shelf 7 is empty."
    assert not any(message.get("id") == request for message in agent.heard)

    until(lambda: "2 errors" in json.dumps(loom.card(card)["view"]))
    assert all(words in json.dumps(loom.card(card)["view"]) for words in ("6 tools", "picture", "tokens (an estimate)"))
    agent.off(card)
    assert "error" in agent.ask("prompts/get", name=prompt)
    assert "error" in agent.ask("resources/read", uri="lab://notes")


def test_an_arrow_switches_tools_on_and_off(loom, launch):
    loom.add("switch", BARE)
    agent = launch()
    assert agent.tools() == {}
    assert agent.ask("prompts/list") == {"prompts": []}
    assert "resources" not in agent.greeting["capabilities"]

    assert agent.on("switch")["state"] == "live"
    assert agent.notices("tools/list_changed")
    assert len(agent.tools()) == 6, "every page of the server's list"
    assert agent.tools()["switch__echo"]["x-own"] == 1
    agent.call("switch__grow")
    until(lambda: "switch__sprout" in agent.tools())

    pid = agent.where("switch")["pid"]
    assert agent.on("switch", tools="wh*,echo")["state"] == "live"
    assert set(agent.tools()) == {"switch__echo", "switch__where"}
    assert agent.call("switch__crash")["isError"]
    assert agent.where("switch")["pid"] == pid, "neither the new options nor the refused call reached the server"
    misspelt = agent.on("switch", tools="echo,wehre")
    assert (misspelt["state"], misspelt["reason"]) == ("partly", "It has no tool 'wehre'. Did you mean where?")

    agent.off("switch")
    refused = agent.call("switch__echo", text="hi")
    assert refused["isError"] and "switched it off" in refused["content"][0]["text"]
    assert agent.tools() == {}


def test_odd_names_are_listed_apart_and_called_by_their_own(loom, launch):
    odd = ["a.b", "a/b", "a_b", "查找", "x" * 100 + "1", "x" * 100 + "2"]
    loom.add("odd", [*BARE, "", *odd])
    agent = launch("--with", "odd")
    agent.await_state("odd", "live")
    assert [agent.text(name, text="!") for name in list(agent.tools())[6:]] == [f"{name}: !" for name in odd]


def test_a_server_that_speaks_only_the_2026_protocol(loom, launch):
    loom.add("modern", [*BARE, "modern"])
    agent = launch()
    assert agent.on("modern")["state"] == "live"
    assert agent.text("modern__echo", text="hi") == "echo: hi"


def test_the_sdks_client_on_two_public_servers(loom):
    """They have the same resources. An agent that starts with no arrow reads those through a tool."""
    for card in ("ref", "ref2"):
        loom.add(card, [PUBLIC])

    async def converse():
        command, *args = loom.command("sdk")
        server = StdioServerParameters(command=command, args=args, env=loom.box.env, cwd=loom.box.project)
        async with Client(server, cache=None) as client:
            for card in ("ref", "ref2"):
                drawing = asyncio.create_task(asyncio.to_thread(loom, "PUT", f"/agents/sdk/arrows/{card}", options={}))
                while not drawing.done() or f"{card}__echo" not in str(await client.list_tools()):
                    await client.list_tools()
                    await asyncio.sleep(0.1)
            weather = await client.call_tool("ref__get-structured-content", {"location": "Chicago"})
            assert "temperature" in weather.structured_content
            assert "image" in [part.type for part in (await client.call_tool("ref2__get-tiny-image")).content]

            uris = [resource.uri for resource in (await client.list_resources()).resources]
            assert len(set(uris)) == len(uris) and f"plugloom://ref2/{uris[0]}" in uris
            text = (await client.read_resource(f"plugloom://ref2/{uris[0]}")).contents[0].text
            assert (await client.call_tool("ref__read_resource", {"uri": uris[0]})).content[0].text == text

    asyncio.run(converse())
