"""Settings in Chromium, and an axe check of every screen."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.gateway.scenes import serve_lab
from tests.rig import until

RULES = """{
  // mine
  "rules": [
    {"name": "first", "when": "before_tool", "runs": "ls", "message": "One."},
    {"name": "middle", "when": "before_tool", "runs": "pwd", "message": "Between."},
    {"name": "last", "when": "before_tool", "runs": "git push", "message": "Two."}
  ]
}
"""


def test_the_rule_editor_shows_errors_and_loses_no_edit(sandbox, open_tab):
    file = sandbox.plugloom_home / "reminders.json"
    file.write_bytes(RULES.replace("\n", "\r\n").encode())
    tab = open_tab()
    tab.settings("Reminder rules")
    editor, save = tab.dialog.get_by_role("textbox", name="Rules"), tab.dialog.get_by_role("button", name="Save")

    verdicts = tab.dialog.get_by_role("list", name="Which rules match").get_by_role("listitem")
    expect(verdicts).to_contain_text(["last matches", "first does not match", "middle does not match"])
    tab.fill(Command="cd src && ls -l")
    expect(verdicts.first).to_contain_text("first matches")

    editor.fill(RULES.replace('"first", "when": "before_tool"', '"😀😀", "when": "before_tol"'))
    expect(tab.dialog.locator(".cm-lintRange-error")).to_have_text('"before_tol"')
    expect(tab.dialog.get_by_role("list", name="Problems")).to_contain_text(re.compile("Line 4.*before_tool"))
    expect(save).to_be_disabled()

    # The draft outlives the dialog, and is merged with an edit that was made to the file meanwhile.
    editor.fill(RULES.replace("One.", "Mine."))
    tab.press("Close")
    file.write_bytes(file.read_bytes().replace(b"Two.", b"Theirs."))
    tab.settings("Reminder rules")
    save.click()
    expect(tab.dialog).to_contain_text("merged with yours")
    assert "Mine." not in file.read_text()
    save.click()
    merged = RULES.replace("One.", "Mine.").replace("Two.", "Theirs.")
    expect(tab.dialog).to_contain_text("Saved.")
    assert file.read_bytes() == merged.replace("\n", "\r\n").encode()

    # Where both changed one line, both stay until the person has chosen.
    editor.fill(merged.replace("Between.", "Left."))
    file.write_text(merged.replace("Between.", "Right."))
    save.click()
    expect(editor).to_contain_text(re.compile("<<<<<<<.*Left.*=======.*Right"))
    expect(save).to_be_disabled()

    tab.press("Discard")
    tab.press("Discard", tab.dialog)
    expect(editor).not_to_contain_text("Left.")
    for template in ("Remind after an edit", "Block a command", "Remind on a prompt", "Block a command"):
        tab.press(template)
    expect(tab.dialog).to_contain_text("7 rules, no errors.")

    editor.fill('{"rules": [{')
    tab.page.keyboard.type('"unl')
    expect(tab.page.get_by_role("option", name="unless")).to_be_visible()


@pytest.mark.bulk
def test_signing_in_to_an_mcp_server(keyring, sandbox, api, open_tab, tmp_path):
    url, _ = serve_lab(sandbox, "oauth", LAB_TOKENS=str(tmp_path))
    tab = open_tab()
    tab.press("Add an MCP server")
    tab.dialog.get_by_label("A URL").check()
    tab.fill(Name="members", URL=url)
    tab.press("Add")
    tab.press("Test")
    expect(tab.inspector.get_by_role("alert")).to_contain_text("sign in")
    with tab.context.expect_page() as signing:
        tab.press("Sign in")
    expect(signing.value.locator("body")).to_contain_text(re.compile("signed in", re.IGNORECASE))
    expect(tab.inspector).to_contain_text("You are signed in.")
    expect(tab.page.get_by_text("wants you to sign in")).to_have_count(0)
    tab.press("Test")
    expect(tab.inspector).to_contain_text("tools, an estimated")

    tab.settings("General")
    tab.page.get_by_role("switch", name="Keep them live").click()
    until(lambda: api.get("/v1/mcp").json()["opted_in"])


def test_a_key_never_comes_back_and_a_report_is_seen_first(keyring, model, api, open_tab):
    tab, answers = open_tab(), []
    page = tab.page
    page.on("requestfinished", lambda request: "/v1/" in request.url and answers.append(request.response()))
    tab.settings("Providers")
    tab.press("Add a provider")
    tab.dialog.get_by_label("Type a key").check()
    tab.fill(Name="lab", Address=model.url, Key="typed-secret")
    tab.press("Test connection")
    tab.press("Save")
    expect(tab.dialog).to_contain_text("key in the keyring")
    tab.press("Test connection")
    expect(tab.dialog).to_contain_text("Connected to")
    tab.press("Edit lab")
    expect(tab.dialog.get_by_label("Address")).to_have_value(re.compile(model.url))
    tab.dialog.get_by_text("Models that the server does not list").click()
    tab.fill(Models="extra")
    tab.press("Save")
    until(lambda: api.get("/v1/providers").json()[0]["unlisted"] == ["extra"])
    assert [file.read_text() for file in keyring.iterdir()] == ["typed-secret"]
    assert "typed-secret" not in page.content() + "".join(answer.text() for answer in answers)

    page.get_by_role("tab", name="General").click()
    tab.press("Report a problem")
    tab.fill(Title="It broke")
    expect(tab.dialog.get_by_label("Report", exact=True)).to_have_value(re.compile("plugloom .*\n- Python"))
    tab.press("Copy the report")
    until(lambda: page.evaluate("() => navigator.clipboard.readText()").startswith("# It broke\n\n## What happened?"))

    tab.fill(Tracker=f"{api.url}/new")
    tab.press("Save")
    expect(tab.dialog.get_by_role("button", name="Save")).to_have_count(0)
    tab.press("Suggest an idea")
    tab.fill(Title="More")
    with tab.context.expect_event("request", lambda request: "/new?" in request.url) as opened:
        tab.press("Open the tracker")
    assert opened.value.url.startswith(f"{api.url}/new?title=More&body=%23%23+What+would")


@pytest.mark.parametrize("scheme", ["light", pytest.param("dark", marks=pytest.mark.bulk)])
def test_axe_finds_nothing_serious(sandbox, api, puppet, open_tab, scheme):
    tab = open_tab(color_scheme=scheme)
    page, found = tab.page, {}

    def check(showing):
        expect(page.get_by_text(showing).last).to_be_visible()
        found[showing] = tab.serious_violations()

    check("No agents yet")
    one, two = puppet("one"), puppet("two")
    puppet("three").end()
    wanted = {
        "one": {"reminders": {"packs": "git"}, "caveman": {}},
        "two": {"dangerous": {}, "reminders": {"file": "x"}},
    }
    for agent, arrows in wanted.items():
        for card, options in arrows.items():
            api.put(f"/v1/agents/{agent}/arrows/{card}", json={"options": options}).raise_for_status()
    one.status("busy")
    one.tool("Bash", one.subagent("scan"), command="git push -f")
    two.status("waiting")
    tab.press("Reminders: failing")
    check("Starter packs")
    tab.open("one")
    check("Restart")
    for name, showing in {"Activity": "asked for your say", "Why": "no-skipping-hooks"}.items():
        page.get_by_role("tab", name=name).click()
        check(showing)
    tab.press("New agent")
    check("It also gets your defaults")
    tab.press("Cancel")
    tab.settings("General")
    check("Where a report opens")
    page.get_by_role("tab", name="Reminder rules").click()
    tab.dialog.get_by_role("textbox", name="Rules").fill(json.dumps({"rules": [{"tool": "Bash("}]}))
    check("Line 1")
    assert {screen: violations for screen, violations in found.items() if violations} == {}
