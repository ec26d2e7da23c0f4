"""The page tells the truth."""

import re

from playwright.sync_api import expect

from tests.rig.puppets import arrows_of


def test_defaults_and_namesakes(sandbox, api, puppet, open_tab):
    ours, theirs = (sandbox.write(sandbox.root / owner / "api/a", "").parent for owner in ("ours", "theirs"))
    api.put("/v1/defaults/dangerous", json={}).raise_for_status()
    for folder in (ours, theirs):
        api.put("/v1/defaults/caveman", params={"project": str(folder)}, json={}).raise_for_status()
    tab = open_tab()
    page = tab.page

    arrow = tab.arrow("New agents in ours/api", "Dangerous mode")
    expect(arrow).to_have_css("--stroke", arrow.evaluate("arrow => getComputedStyle(arrow).getPropertyValue('--red')"))
    tab.open("New agents in ours/api")
    switch = page.get_by_role("switch", name="Dangerous mode for New agents in ours/api")
    expect(switch).to_be_checked()
    expect(tab.inspector).to_contain_text("From the defaults for everywhere.")
    switch.click()
    expect(tab.inspector).to_contain_text("Switched off for this project.")
    first, _ = puppet("one", cwd=ours), puppet("two", cwd=theirs)
    assert "dangerous" not in arrows_of(api, "one") and "dangerous" in arrows_of(api, "two")
    expect(tab.node("two")).to_contain_text("theirs/api")

    # Off the board, the project follows the general defaults again.
    tab.press("Take off the board")
    expect(tab.dialog).to_contain_text("Dangerous mode")
    tab.press("Take it off")
    expect(tab.node("New agents in ours/api")).to_have_count(0)
    page.locator(".toast", has_text="is off the board").get_by_role("button", name="Undo").click()
    expect(tab.arrow("New agents in ours/api", "Caveman")).to_be_attached()
    expect(arrow).to_have_count(0)

    api.put("/v1/agents/one/arrows/caveman", json={"options": {"level": "lite"}}).raise_for_status()
    first.end()
    second = puppet("one", cwd=ours)
    expect(page.locator(f"[data-id='agent:{second.id}']")).to_be_attached()
    page.keyboard.press("Escape")
    tab.open("one")
    page.get_by_role("tab", name="Activity").click()
    expect(tab.inspector).to_contain_text(re.compile("An earlier agent named one.*Caveman got new options"))
