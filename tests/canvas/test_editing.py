"""What was added can be edited."""

import json
import re
import sys
import threading

from playwright.sync_api import expect

from tests.providers.servers import Server, llama_cpp
from tests.rig import ROOT
from tests.rig.puppets import arrows_of

SKILL = "---\nname: tidy\ndescription: {}\n---\nSweep.\n"


def secrets_in(keyring):
    return "".join(file.read_text() for file in keyring.iterdir())


def test_servers_and_skills_keep_their_secrets_and_arrows(keyring, sandbox, api, puppet, open_tab):
    command = f"{sys.executable} {ROOT}/tests/gateway/lab.py"
    api.post("/v1/mcp", json={"name": "lab", "command": command, "env": {"API_TOKEN": "typed-secret"}})
    api.post("/v1/skills", json={"source": str(sandbox.write("old/tidy/SKILL.md", SKILL.format("Old.")).parent)})
    sandbox.write(".mcp.json", {"mcpServers": {"of-the-project": {"command": "true"}}})
    puppet("one")
    for card in ("lab", "tidy"):
        api.put(f"/v1/agents/one/arrows/{card}", json={}).raise_for_status()
    (deleted := sandbox.root / "deleted").mkdir()
    puppet("two", cwd=deleted).end()
    deleted.rmdir()
    tab = open_tab()

    tab.shelved("lab").click()
    tab.press("Edit")
    expect(tab.dialog.get_by_label("Command", exact=True)).to_have_value(command)
    expect(tab.dialog.get_by_label("Environment")).to_have_value("API_TOKEN=[masked]")
    tab.fill(Environment="API_TOKEN=[masked]\nMODE")
    tab.press("Save")
    expect(tab.dialog.get_by_label("Environment")).to_have_accessible_description(re.compile("Line 2"))
    tab.fill(Environment="API_TOKEN=[masked]\nMODE=${HOME}")
    tab.press("Save")
    expect(tab.dialog).to_have_count(0)
    assert api.get("/v1/mcp/lab").json()["env"] == {"API_TOKEN": "[masked]", "MODE": "${HOME}"}
    assert "typed-secret" in secrets_in(keyring) and "typed-secret" not in tab.page.content()

    folder = tab.inspector.get_by_label("Folder to test in")
    expect(folder).to_have_value(str(sandbox.project))
    folder.fill(str(deleted))
    tab.press("Test")
    expect(folder).to_have_accessible_description(re.compile("There is no folder"))

    tab.shelved("tidy").click()
    tab.press("Edit")
    expect(tab.dialog.get_by_label("Folder or git URL")).to_have_value(str(sandbox.project / "old/tidy"))
    tab.fill(**{"Folder or git URL": sandbox.write("new/tidy/SKILL.md", SKILL.format("New.")).parent})
    tab.press("Save")
    expect(tab.shelved("tidy")).to_contain_text("New.")
    assert {"lab", "tidy"} <= arrows_of(api, "one").keys()

    tab.press("Add an MCP server")
    tab.fill(Name="lab", Command="true")
    tab.press("Add")
    expect(tab.dialog.get_by_label("Name")).to_have_attribute("aria-invalid", "true")
    expect(tab.dialog).not_to_contain_text("--")

    # Two of three are taken between the listing and the click.
    tab.press("Import from your CLIs")
    expect(tab.dialog).to_contain_text("of-the-project")
    tab.fill(**{"Paste JSON": json.dumps({"mcpServers": {name: {"command": "true"} for name in "abc"}})})
    expect(tab.dialog.get_by_role("button", name="Add 3 servers")).to_be_enabled()
    for name in "ac":
        api.post("/v1/mcp", json={"name": name, "command": "true"}).raise_for_status()
    tab.press("Add 3 servers")
    expect(tab.dialog.get_by_role("alert")).to_contain_text(re.compile(r"Added b\.\sa was not.*\sc was not"))


def test_cancel_calls_a_save_off(api, open_tab):
    asked, answer = threading.Event(), threading.Event()
    with Server(llama_cpp()) as server:
        api.post("/v1/providers", json={"name": "lab", "url": server.url}).raise_for_status()
        models = server.behaviour.routes["/v1/models"]
        server.behaviour.routes["/v1/models"] = lambda *_: asked.set() or (answer.wait(60) and models)
        tab = open_tab()
        tab.settings("Providers")
        tab.press("Edit lab")
        tab.dialog.get_by_text("Models that the server does not list").click()
        tab.fill(Models="extra")
        tab.press("Save")
        assert asked.wait(60)
        with tab.page.expect_event("requestfailed"):
            tab.press("Cancel")
        answer.set()

        tab.press("Test connection")  # which takes as long as the save would have
        expect(tab.dialog).to_contain_text("Connected to")
        assert api.get("/v1/providers").json()[0]["unlisted"] == []
        tab.press("Edit lab")
        expect(tab.dialog.get_by_label("Models", exact=True)).to_have_value("extra")
        server.shutdown()
