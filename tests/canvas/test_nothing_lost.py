"""Nothing that the person typed or saved is lost."""

import json

from playwright.sync_api import expect

from tests.rig import until
from tests.rig.puppets import arrows_of

RULES = """{
  "rules": [
    {"name": "first", "when": "before_tool", "runs": "ls", "message": "One."},
    {"name": "middle", "when": "before_tool", "runs": "pwd", "message": "Between."},
    {"name": "last", "when": "before_tool", "writes": {"contains": "TODO"}, "message": "Two."}
  ]
}
"""
# As through a slow tunnel: the host's replies are there long before its news.
SLOW_STREAM = """
window.WebSocket = class extends WebSocket {
  set onmessage(take) { super.onmessage = take && ((news) => setTimeout(take, 1500, news)); }
};
"""


def test_forms_arrows_and_preferences(sandbox, api, puppet, open_tab):
    puppet("one")
    api.put("/v1/agents/one/arrows/reminders", json={}).raise_for_status()
    tab = open_tab()
    page, keys = tab.page, tab.page.keyboard

    # Options that were not applied outlive the details, and Backspace after Apply deletes nothing.
    tab.press("Reminders: partly")
    tab.inspector.get_by_label("File", exact=True).fill("own.json")
    tab.press("Close the details")
    tab.node("one").get_by_role("button", name="Reminders").click()
    tab.press("Apply")
    expect(page.get_by_text("The options are applied.")).to_be_visible()
    keys.press("Backspace")
    options = {"file": str(sandbox.project / "own.json")}
    assert arrows_of(api, "one")["reminders"]["options"] == options

    # A double click deletes once, and Undo brings the arrow back with its options.
    tab.inspector.get_by_role("button", name="Switch off").dblclick(delay=150)
    expect(page.get_by_text("Reminders is switched off for one.")).to_be_visible()
    assert "reminders" not in arrows_of(api, "one")
    tab.press("Undo")
    until(lambda: arrows_of(api, "one").get("reminders", {}).get("options") == options)
    expect(page.locator(".toast[data-bad=true]")).to_have_count(0)

    tab.settings("General")
    tab.press("Report a problem")
    tab.fill(Title="It broke")
    keys.press("Escape")
    tab.press("Report a problem")
    expect(tab.dialog.get_by_label("Title")).to_have_value("It broke")
    tab.press("Start over")
    expect(tab.dialog.get_by_label("Title")).to_have_value("")
    keys.press("Escape")

    # This tab shares no storage with the first, as after a change of port.
    tab.dialog.get_by_label("Dark").check()
    page.get_by_role("switch", name="Notify me").click()
    other = open_tab()
    expect(other.page.locator("html")).to_have_attribute("data-theme", "dark")
    other.press("Catalogue")
    other.settings("General")
    expect(other.page.get_by_role("switch", name="Notify me")).to_be_checked()
    other.dialog.get_by_label("Light").check()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_options_count_as_applied_only_once_the_board_has_them(api, puppet, open_tab):
    puppet("one")
    api.put("/v1/agents/one/arrows/caveman", json={}).raise_for_status()
    tab = open_tab()
    tab.page.add_init_script(SLOW_STREAM)
    tab.page.reload()

    tab.press("Caveman: live")
    tab.inspector.get_by_label("Level").select_option("lite")
    tab.press("Apply")
    expect(tab.page.get_by_text("The options are applied.")).to_be_visible()
    tab.press("Switch off")
    tab.press("Undo")

    until(lambda: "caveman" in arrows_of(api, "one"))
    assert arrows_of(api, "one")["caveman"]["options"] == {"level": "lite"}


def test_the_rule_editor(sandbox, api, puppet, open_tab):
    own = sandbox.write("own.json", RULES)
    one = puppet("one")
    api.put("/v1/agents/one/arrows/reminders", json={"options": {"file": "own.json", "inherit": False}})
    tab = open_tab()
    page, keys = tab.page, tab.page.keyboard
    editor, save = tab.dialog.get_by_role("textbox", name="Rules"), tab.dialog.get_by_role("button", name="Save")
    files = tab.dialog.get_by_label("File", exact=True)

    tab.node("one").get_by_role("button", name="Reminders").click()
    tab.press("Edit rules")
    expect(files).to_have_value(str(own))
    expect(tab.dialog).to_contain_text("It is used by one.")

    # A change on disk moves no cursor, and Undo takes back only one's own typing.
    editor.get_by_text('"Between."').click()
    keys.press("End")
    sandbox.write(own, RULES.replace("One.", "Reloaded."))
    expect(editor).to_contain_text("Reloaded.")
    keys.type(" // mine")
    own.write_text(own.read_text().replace('"rules"', '"description": "Merged.",\n  "rules"'))
    keys.press("Control+s")
    expect(tab.dialog).to_contain_text("merged with yours")
    keys.type("!")
    expect(editor).to_contain_text('"Between."}, // mine!')
    for _ in range(4):
        keys.press("Control+z")
    expect(editor).to_have_text(own.read_text().replace("\n", ""))

    editor.fill(own.read_text().replace("Merged.", "Pasted over."))
    own.write_text(own.read_text().replace("Two.", "Theirs."))
    keys.press("Control+s")
    expect(editor).to_contain_text("Theirs.")
    keys.press("Control+z")
    expect(editor).to_have_text(own.read_text().replace("\n", ""))

    tab.dialog.get_by_label("Sample").select_option("An edit")
    tab.fill(**{"Text that it writes": "# TODO"})
    expect(tab.dialog.get_by_role("list", name="Which rules match")).to_contain_text("last matches")

    # A project's draft outlives its agent and the host.
    project_file = sandbox.write(".plugloom/reminders.json", "// none yet\n{}")
    files.select_option("Project project")
    expect(tab.dialog).to_contain_text("No running agent uses this file.")
    tab.press("Block a command")
    expect(tab.dialog).to_contain_text("1 rule, no errors.")
    tab.press("Close")
    one.end()
    api.delete("/v1/agents/one").raise_for_status()
    sandbox.plugloom("stop")
    expect(page.get_by_text("The host is away.")).to_be_visible()
    tab.settings("Reminder rules")
    expect(editor).to_contain_text("no-force-push")
    sandbox.plugloom("open", "--print")
    expect(tab.dialog).to_contain_text("1 rule, no errors.")
    save.click()
    expect(tab.dialog).to_contain_text("Saved.")
    comment, rules = project_file.read_text().split("\n", 1)
    assert (comment, json.loads(rules)["rules"][0]["name"]) == ("// none yet", "no-force-push")
