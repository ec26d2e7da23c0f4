"""The page in a small window, and its terminals under the person's fingers."""

import itertools

from playwright.sync_api import expect

from tests.rig import until
from tests.rig.puppets import arrows_of

SMALL = {"width": 1024, "height": 600}


def apart(page, selector):
    boxes = page.locator(selector).evaluate_all("all => all.map((one) => one.getBoundingClientRect().toJSON())")
    return all(
        a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
        for a, b in itertools.combinations(boxes, 2)
    )


def test_cancel_calls_a_start_off(sandbox, api, open_tab):
    hook = '#!/bin/sh\ntouch "$HOME/begun"\nuntil [ -e "$HOME/cancelled" ]; do sleep 0.1; done\n'
    sandbox.write(".git/hooks/post-checkout", hook, executable=True)
    tab = open_tab()
    tab.press("New agent")
    tab.dialog.get_by_label("CLI", exact=True).select_option("aider")
    tab.fill(Folder=sandbox.project)
    tab.dialog.get_by_role("switch", name="Work in a new git worktree").click()
    tab.fill(Branch="fix")
    tab.press("Start")
    until((sandbox.home / "begun").exists)
    with tab.page.expect_event("requestfailed"):
        tab.press("Cancel")
    (sandbox.home / "cancelled").touch()

    until(lambda: sandbox.run(["git", "branch"]).stdout == "* main\n")
    assert api.get("/v1/agents").json() == [] and not (sandbox.root / "project-fix").exists()


def test_a_small_window_and_a_second_terminal(sandbox, api, open_tab):
    tab = open_tab(viewport=SMALL)
    page, keys = tab.page, tab.page.keyboard
    expect(tab.node("Agent Radar")).to_be_in_viewport(ratio=1)
    until(lambda: apart(page, ".welcome, .node"))

    # The two nodes stand level.
    tab.click_arrow("New agents", "Agent Radar")
    tab.press("Delete this arrow")
    expect(tab.arrow("New agents", "Agent Radar")).to_have_count(0)
    expect(page.get_by_text("Agent Radar is switched off")).to_be_visible()
    keys.press("Control+z")
    expect(tab.arrow("New agents", "Agent Radar")).to_be_attached()

    tab.press("New agent")
    tab.dialog.get_by_label("CLI", exact=True).select_option("aider")
    tab.dialog.get_by_label("Dangerous mode").check()
    expect(tab.dialog.get_by_label("I accept that")).to_be_in_viewport(ratio=1)
    tab.dialog.get_by_label("Dangerous mode").uncheck()

    # An error marks its field until that is mended.
    folder = tab.dialog.get_by_label("Folder", exact=True)
    for typed, complaint in {"   ": "Fill this in.", "/no/such": "There is no folder"}.items():
        folder.fill(typed)
        expect(folder).to_have_attribute("aria-invalid", "false")
        tab.press("Start")
        expect(tab.dialog.get_by_role("alert")).to_contain_text(complaint)
        expect(folder).to_have_attribute("aria-invalid", "true")

    for name in ("one", "two"):
        tab.dialog.get_by_label("CLI", exact=True).select_option("aider")
        tab.fill(Folder=sandbox.project, Name=name)
        tab.press("Start")
        expect(page.get_by_role("textbox", name=f"Terminal of {name}")).to_be_focused()
        if name == "one":
            tab.press("New agent")
    screen = tab.node("two").locator(".xterm-rows")
    expect(screen).to_contain_text("ready in")
    keys.type("echo go$((1)); head -n 1 >keys\n")
    expect(screen).to_contain_text("go1")
    keys.press("Control+b")
    keys.type("done, continue\n")
    until(lambda: (sandbox.project / "keys").read_text() == "\x02done, continue\n")

    # Arrows that cross have their middles in one place.
    for name, card in itertools.product(("one", "two"), ("caveman", "reminders", "tokensaver")):
        api.put(f"/v1/agents/{name}/arrows/{card}", json={}).raise_for_status()
    assert arrows_of(api, "one")["caveman"]["state"] == "unsupported"
    expect(page.locator(".arrow")).to_have_count(12)  # with the two defaults, which "New agents" has too
    tab.press("Tidy up")
    until(lambda: page.locator(".arrow-label").count() > 2 and apart(page, ".arrow-label, .node"))
