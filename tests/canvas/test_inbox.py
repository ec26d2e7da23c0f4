"""The inbox and the changes, in Chromium."""

import re

from playwright.sync_api import expect

from tests.rig import until

PHONE = {"width": 390, "height": 780}
ALLOW = {"behavior": "allow"}
QUESTIONS = [
    {"question": "Which <b>colours</b>?", "multiSelect": True, "options": [{"label": "Red"}, {"label": "Blue"}]},
    {"question": "How many?", "options": [{"label": "One"}, {"label": "Two"}]},
]


def test_a_list_that_shifts_takes_no_answer(puppet, open_tab):
    one = puppet("one")
    one.ask("meant", command="touch meant")
    one.ask("other", command="rm -r other")
    tab = open_tab()
    page, keys, yes = tab.page, tab.page.keyboard, tab.item.get_by_role("button", name="Yes")
    expect(page).to_have_title("(2) one needs you · plugloom")
    tab.node("one").get_by_role("button", name="touch meant").click()
    expect(yes).to_be_enabled()
    box = yes.bounding_box()

    # It closes, and another arrives, just before the click and the key.
    one.send("dialog_closed", dialog="meant")
    one.ask("long", command="echo start" + "\n" * 200 + "rm -r hidden")
    expect(page.locator(".pick")).to_contain_text(["rm -r other", "echo start"])
    keys.press("y")
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    expect(tab.item).to_contain_text(re.compile("touch meant.*This has closed"))

    # A key that comes with the one that opens an item is not for it. Nor is a yes to what is out of sight.
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
    keys.type("jy")
    expect(tab.item).to_contain_text("rm -r other")
    page.clock.resume()
    keys.press("j")
    expect(yes).to_be_enabled()
    keys.press("y")
    expect(yes).to_be_in_viewport()
    assert one.answers() == []
    keys.press("y")
    expect(tab.item).to_contain_text("You answered: yes")
    keys.press("y")

    expect(page).to_have_title("(1) one needs you · plugloom")  # the list has dropped the answered one
    keys.press("j")
    expect(yes).to_be_enabled()
    keys.press("Tab")
    keys.type("yes, but not now")
    keys.press("Tab")
    keys.press("n")
    expect(tab.item).to_contain_text("You answered: no")
    refusal = {"behavior": "deny", "message": "The user said no to this. yes, but not now"}
    assert one.answers() == [("long", ALLOW), ("other", refusal)]
    assert tab.serious_violations() == []


def test_questions_and_an_interrupt_on_a_phone(puppet, open_tab):
    one = puppet("one")
    one.prompt("Paint it")
    one.ask("asks", "AskUserQuestion", questions=QUESTIONS)
    tab = open_tab(viewport=PHONE)
    tab.press("Inbox 1")
    tab.press("Interrupt")
    tab.press("Interrupt it")
    until(lambda: "interrupt" in dict(one.actions))

    tab.pick("Which <b>colours</b>?")
    for label in ("Red", "Blue", "Two"):
        tab.item.get_by_label(label).check()
    tab.item.get_by_label("In your own words").last.fill("a dozen")
    assert tab.serious_violations() == []
    assert tab.page.evaluate(
        "[...document.querySelectorAll('#root *')].every((one) => one.getBoundingClientRect().right <= 390)"
    )
    tab.press("Answer")
    expect(tab.item).to_contain_text("You answered")
    answers = {"Which <b>colours</b>?": "Red, Blue", "How many?": "a dozen"}
    assert one.answers() == [("asks", ALLOW | {"updatedInput": {"answers": answers}})]


def test_undo_writes_only_the_plan_that_was_shown(sandbox, puppet, open_tab):
    shared, own = sandbox.write("shared.txt", "old\n"), sandbox.write("own.txt", "a\nb\nc\nd\ne\n")
    one = puppet("one")
    one.turn("Edit both", {"shared.txt": "the agent's\n", "own.txt": "A\nb\nc\nd\ne\n"})
    one.end()
    shared.write_text("the person's\n")
    tab = open_tab()
    tab.press("Changes")
    expect(tab.page.get_by_role("article")).to_contain_text("+the agent's")

    tab.press("Undo the last turn")
    undo = tab.dialog.get_by_role("button", name="Undo it")
    expect(tab.dialog.get_by_role("status")).to_contain_text("shared.txt")
    expect(undo).to_be_disabled()
    assert tab.serious_violations() == []
    tab.press("Leave this file")
    expect(undo).to_be_enabled()
    own.write_text("A\nb\nc\nd\nE\n")
    undo.click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("nothing was written")
    assert own.read_text() == "A\nb\nc\nd\nE\n"
    undo.click()
    expect(tab.page.get_by_text("Undone: 1 file.")).to_be_visible()
    assert (own.read_text(), shared.read_text()) == ("a\nb\nc\nd\nE\n", "the person's\n")

    tab.press("Redo")
    tab.press("Redo it")
    until(lambda: own.read_text() == "A\nb\nc\nd\nE\n")
