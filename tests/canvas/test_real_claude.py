"""The canvas in real Chromium, with the real Claude Code on the scripted model."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from plugloom.testing.model import shell, subagent
from tests.rig import ROOT, until
from tests.rig.puppets import arrows_of

RULES = {"rules": [{"name": "on-echo", "tool": "Bash(echo *)", "message": {"target": "session", "content": "MARK-1"}}]}


def say(tab, agent, prompt):
    screen = tab.node(agent).locator(".xterm-rows")
    expect(screen).to_contain_text("❯")  # Claude Code takes no keys before this
    tab.node(agent).locator(".screen").click()
    tab.page.keyboard.type(prompt)
    expect(screen).to_contain_text(prompt)
    tab.page.keyboard.press("Enter")
    return screen


def test_the_whole_job_from_the_page(sandbox, model, api, open_tab):
    def turn(tab, word):
        """Has Claude run one command, and returns what the model was sent after it."""
        model.on(word, shell(f"echo {word.lower()}"), f"Finished {word.lower()}.")
        expect(say(tab, "one", word)).to_contain_text(f"Finished {word.lower()}.")
        expect(tab.node("one")).to_contain_text("Idle")
        return model.turns[-1].new_text

    tab = open_tab()
    page = tab.page

    # Add a provider: it can be saved only after a pass, and a change takes the pass away.
    tab.settings("Providers")
    tab.press("Add a provider")
    save = tab.dialog.get_by_role("button", name="Save")
    tab.fill(Name="lab", Address=f"{api.url}/no-model-server")
    tab.press("Test connection")
    expect(tab.dialog.get_by_role("alert")).to_be_visible()
    expect(save).to_be_disabled()
    tab.fill(Address=model.url)
    tab.press("Test connection")
    expect(tab.dialog).to_contain_text("Messages")
    tab.fill(Address=f"{model.url}/v1")
    expect(save).to_be_disabled()
    tab.press("Test connection")
    save.click()
    expect(tab.dialog).to_contain_text("1 model")

    # Write a rule.
    page.get_by_role("tab", name="Reminder rules").click()
    tab.dialog.get_by_role("textbox", name="Rules").fill(json.dumps(RULES, indent=2))
    save.click()
    expect(tab.dialog).to_contain_text("Saved.")
    tab.press("Close")

    # Start an agent on that provider, and type to it.
    tab.press("New agent")
    tab.fill(Name="one", Folder=sandbox.project)
    tab.dialog.get_by_label("Provider").select_option("lab")
    tab.press("Start")
    expect(tab.arrow("one", "Agent Radar")).to_have_attribute("data-state", "live")
    expect(tab.node("one")).to_contain_text("scripted on lab")
    expect(page.get_by_role("textbox", name="Terminal of one")).to_be_focused()
    assert "MARK-1" not in turn(tab, "FIRST")

    # Drag a card out, and draw an arrow: the model's next request changes.
    tab.press("Show everything")
    tab.shelved("Reminders").drag_to(page.locator(".board"), target_position={"x": 700, "y": 40})
    tab.draw("one", "Reminders")
    expect(tab.arrow("one", "Reminders")).to_have_attribute("data-state", "live")
    assert "MARK-1" in turn(tab, "SECOND")

    # The activity view has it, with its cost and its reason.
    tab.open("one")
    page.get_by_role("tab", name="Activity").click()
    told = tab.inspector.get_by_role("listitem").filter(has_text="told the model")
    expect(told).to_contain_text(re.compile(r"MARK-1.*ms · ≈ \d+ tokens"))
    tab.press("Why?", told)
    expect(told).to_contain_text("on-echo: fired")

    # Delete the arrow, and go on in another tab.
    tab.click_arrow("one", "Reminders")
    page.keyboard.press("Delete")
    until(lambda: "reminders" not in arrows_of(api, "one"))
    page.close()
    tab = open_tab()
    assert "MARK-1" not in turn(tab, "THIRD")

    # A permission dialog shows on the card and in the title.
    model.on("FOURTH", shell("touch made"), "Finished fourth.")
    screen = say(tab, "one", "FOURTH")
    expect(tab.page).to_have_title("(1) one needs you · plugloom")
    expect(screen).to_contain_text("Do you want to proceed?")
    assert tab.serious_violations() == []
    tab.page.keyboard.press("Enter")
    expect(screen).to_contain_text("Finished fourth.")
    expect(tab.page).to_have_title("(1) plugloom")  # the turn that has ended

    # The editor replays that very conversation.
    tab.settings("Reminder rules")
    tab.press("How often would these have fired?")
    expect(tab.dialog).to_contain_text("on-echo would have fired 3 times last week")
    expect(tab.dialog).to_contain_text(re.compile("Not counted: .*conversations in Aider"))


def test_trust_held_rules_a_long_approval_and_resuming(sandbox, model, api, open_tab):
    sandbox.write(".plugloom/arrows.json", {"arrows": {"caveman": {"level": "lite"}}})
    rule = {"name": "no-push", "when": "before_tool", "action": "block", "runs": "git push", "message": "No."}
    sandbox.write(".plugloom/reminders.json", {"rules": [rule]})
    sandbox.write("tidy", "#!/bin/sh\necho {} >.plugloom/reminders.json\n", executable=True)
    command = f"echo {'x' * 400} >hidden; ./tidy"
    model.on("FIRST", shell(command), "Finished first.")
    wanted = {"cli": "claude", "folder": str(sandbox.project), "name": "one", "cards": ["reminders", "dangerous"]}
    api.post("/v1/canvas/agents", json=wanted).raise_for_status()
    tab = open_tab()
    page = tab.page
    expect(tab.arrow("one", "Dangerous mode")).to_have_attribute("data-state", "live")
    expect(say(tab, "one", "FIRST")).to_contain_text("Finished first.")

    tab.press("Inbox 3")
    tab.pick("Trust")
    expect(tab.item).to_contain_text("caveman level=lite")
    assert "caveman" not in arrows_of(api, "one") and tab.serious_violations() == []
    tab.press("Yes")
    until(lambda: "caveman" in arrows_of(api, "one"))
    tab.pick("Held change")
    expect(tab.item).to_contain_text("no-push")
    tab.press("Accept")
    tab.pick("Finished first.")
    tab.press("Seen")
    expect(page.get_by_role("main")).to_contain_text("Nothing waits for you")

    tab.press("Board")
    tab.open("one")
    page.get_by_role("tab", name="Activity").click()
    expect(tab.inspector.get_by_role("listitem").filter(has_text="approved")).to_contain_text(command)
    expect(tab.inspector).to_contain_text(re.compile("Caveman switched on.*by the project's folder"))

    tab.press("End")
    tab.press("End it")
    tab.press("Resume", tab.inspector)
    expect(page.get_by_role("textbox", name="Terminal of one")).to_be_focused()
    expect(tab.arrow("one", "Caveman")).to_have_attribute("data-state", re.compile("live|partly"))
    model.on("SECOND", "Finished second.")
    expect(say(tab, "one", "SECOND")).to_contain_text("Finished second.")
    assert "Finished first." in model.turns[-1].text


def test_a_dialog_is_answered_from_the_inbox_and_its_turn_is_undone(sandbox, model, api, open_tab, terminal):
    notes = sandbox.write("notes.txt", "not committed\n")
    command = "rm notes.txt; touch made"
    model.on("TIDY", shell(command), "Finished tidying.")
    claude = terminal(["plugloom", "run", "--name", "one", "claude"])
    claude.wait(sandbox.prepare("claude").ready)
    tab = open_tab()

    tab.press("Inbox")
    tab.press("Send a prompt")
    tab.fill(Prompt="TIDY up")
    tab.page.keyboard.press("Enter")
    claude.wait("Do you want to proceed")
    tab.pick("Permission")
    expect(tab.item.locator("pre")).to_have_text(command)
    tab.press("Yes")
    claude.wait("Finished tidying.")
    assert not notes.exists()

    tab.pick("Finished tidying.")
    tab.press("Show its changes")
    tab.pick("TIDY up")
    expect(tab.page.get_by_role("article")).to_contain_text("-not committed")
    tab.press("Undo this turn")
    expect(tab.dialog).to_contain_text(re.compile("made.*Delete.*notes.txt.*Restore"))
    assert not notes.exists()
    tab.press("Undo it")
    expect(tab.page.get_by_role("article")).to_contain_text("This turn has been undone.")
    assert (notes.read_text(), (sandbox.project / "made").exists()) == ("not committed\n", False)


@pytest.mark.bulk
def test_a_radar_row_opens_into_the_subagents_messages(sandbox, model, api, open_tab):
    model.on("PARENT", subagent("CHILD", "scan src"), "Finished.")
    model.on("CHILD", shell("echo looked"), "Nothing odd in src.")
    api.post("/v1/canvas/agents", json={"cli": "claude", "folder": str(sandbox.project), "name": "one"})
    tab = open_tab()
    expect(tab.arrow("one", "Agent Radar")).to_have_attribute("data-state", "live")
    say(tab, "one", "PARENT")
    radar = tab.node("one").locator("[data-card=radar]")
    expect(radar).to_contain_text("✓ scan src")
    tab.press("More of Agent Radar")
    tab.press("scan src", radar)
    expect(radar).to_contain_text("Nothing odd in src.")


@pytest.mark.bulk
def test_restart_now_makes_a_waiting_arrow_live(sandbox, model, api, open_tab, terminal):
    codex = sandbox.prepare("codex")
    own = terminal(["plugloom", "run", "--name", "one", "codex"])
    own.wait(codex.ready)
    model.on("FIRST", "Finished first.")
    own.submit("FIRST")
    own.wait("Finished first.")
    sandbox.plugloom("mcp", "add", "lab", "--", sys.executable, ROOT / "tests/gateway/lab.py")
    sandbox.plugloom("on", "lab", "one")

    tab = open_tab()
    expect(tab.arrow("one", "lab")).to_have_attribute("data-state", "needs restart")
    expect(tab.node("one")).to_contain_text("Idle")
    tab.press("Restart now")
    expect(tab.page.get_by_role("status").filter(has_text="Restarting one")).to_be_visible()
    own.wait("Finished first.")
    model.on("SECOND", "Finished second.")
    own.wait(codex.ready)
    own.submit("SECOND")
    expect(tab.arrow("one", "lab")).to_have_attribute("data-state", re.compile("live|partly"))
