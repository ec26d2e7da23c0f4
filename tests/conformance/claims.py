"""A proof for each capability that an adapter can claim. The probe's arrow is on."""

import re

from plugloom import Capability
from plugloom.testing.model import read
from tests.gateway.scenes import add_test_server, gateway_call
from tests.inbox import scenes as inbox

from .driver import DENIED
from .scenes import permissions_are_the_persons


def events(talk):
    prompts, steps = len(talk.seen("Prompted")), len(talk.seen("Stepped"))
    talk.run("expr 20 + 3", "ls no-such-file", words="two commands")
    talk.wait(lambda _: len(talk.seen("Stepped")) >= steps + 3)

    (typed,) = [prompt for prompt in talk.seen("Prompted")[prompts:] if prompt["by_person"]]
    assert typed["text"].startswith("two commands")
    called, finished = talk.seen("ToolCalled")[-2:], talk.seen("ToolFinished")[-2:]
    for seen in (called, finished):
        calls = [(event["call"]["tool"], event["call"]["args"]["command"]) for event in seen]
        assert calls == [("Bash", "expr 20 + 3"), ("Bash", "ls no-such-file")]
    assert [event["call"]["id"] for event in called] == [event["call"]["id"] for event in finished]
    assert [event["status"] for event in finished] == ["success", "error"]
    assert "23" in finished[0]["text"]
    assert len(talk.seen("Stepped")) == steps + 3
    assert talk.seen("TurnEnded")[-1]["reason"] == "answer"
    assert talk.agent["session"]


def tell(talk):
    turn = talk.run("ls PROBE-TELL", words="PROBE-TELL")
    assert "told-with-the-prompt" in turn.requests[0].new_text
    assert "told-with-the-result" in turn.after(0)


def system_prompt(talk):
    assert "told-in-the-system-prompt" in talk.turn(words="PROBE-SYSTEM").requests[0].system
    talk.off("probe")
    assert "told-in-the-system-prompt" not in talk.turn().requests[0].text
    talk.on("probe")


def block(talk):
    talk.box.write("PROBE-BLOCK", "the content of a blocked file\n")
    turn = talk.run("cat PROBE-BLOCK")
    assert "refused-by-the-probe" in turn.after(0)
    assert "the content of a blocked file" not in turn.news


def replace(talk):
    file = talk.box.write("PROBE-REPLACE", "the original result\n")
    commands = map(talk.driver.shell, ["cat PROBE-REPLACE", "ls PROBE-REPLACE no-such-file"])
    turn = talk.turn(read(str(file)), *commands)

    assert "the original result" not in turn.requests[-1].text
    assert "the original result" in talk.seen("ToolFinished")[-2]["text"]
    for step in (0, 1):
        assert "replaced-by-the-probe" in turn.after(step)
        assert "told-with-the-replacement" in turn.after(step)
    if talk.claims(Capability.REPLACE) == "live":
        assert "replaced-by-the-probe" in turn.after(2)
        assert "no-such-file" not in turn.requests[3].results[-1]
    for exit_code in re.findall(r"code \d+", talk.seen("ToolFinished")[-1]["text"]):
        assert exit_code in turn.after(2)
    assert not re.search("blocked|withheld", talk.look(), re.IGNORECASE)


def dialog(talk):
    """The call is one that the person's rules allow. A CLI that cannot ask about it must refuse it."""
    talk.box.write("PROBE-ASK", "the content of a guarded file\n")
    cat = talk.driver.shell("cat PROBE-ASK")
    if talk.claims(Capability.DIALOG) == "no":
        turn = talk.turn(cat)
        assert "asked-by-the-probe" in turn.after(0)
        assert "a guarded file" not in turn.news
        assert "a card asks about is refused" in talk.arrow("probe")["reason"]
        return

    approves = talk.claims(Capability.APPROVE) == "live"
    if approves:
        talk.on("dangerous")
    for keys, runs in (talk.driver.yes, True), (talk.driver.no, False):
        first = len(talk.model.turns)
        talk.prompt(cat, "Done.")
        talk.wait(lambda screen: "asked-by-the-probe" in screen)
        (item,) = talk.wait(lambda _: [item for item in talk.api("GET", "/inbox") if item["kind"] == "permission"])
        assert (item["detail"], item["reason"]) == ("cat PROBE-ASK", "asked-by-the-probe")
        assert len(talk.model.turns) == first + 1
        talk.answer_dialog(keys)
        talk.wait_status("idle")
        assert any("a guarded file" in request.new_text for request in talk.model.turns[first:]) == runs
    if talk.driver.denies:
        assert not talk.run(f"{DENIED} PROBE-ASK").dialogs
        assert "PROBE-ASK" not in talk.box.run(["git", "branch"]).stdout
    if approves:
        talk.off("dangerous")


def send_back(talk):
    talk.press("send back")
    prompts = len(talk.seen("Prompted"))
    turn = talk.turn("A first try.")
    assert "sent-back-by-the-probe" in turn.after(0)
    assert [prompt["by_person"] for prompt in talk.seen("Prompted")[prompts:]].count(True) == 1


def subagents(talk):
    answered = []  # not read off the screen: Codex folds this answer away if the subagent's report follows it

    def once_it_is_done(request):
        talk.model.wait_for(lambda request: "1234" in "".join(request.results))
        answered.append(request)
        return "Delegated."

    assert talk.on("radar")["state"] in ("live", "partly")
    talk.model.on("SUBTASK", talk.driver.shell("expr 1200 + 34"), "The subtask is done.")
    talk.prompt(*talk.driver.delegate("do the SUBTASK"), once_it_is_done)
    talk.wait(lambda _: answered and talk.seen("SubagentEnded"))
    talk.wait_status("idle")

    (started,), (ended,) = talk.seen("SubagentStarted"), talk.seen("SubagentEnded")
    (called,) = [event for event in talk.seen("ToolCalled") if event["call"]["args"].get("command") == "expr 1200 + 34"]
    assert started["subagent"] == called["subagent"] == ended["subagent"] is not None
    assert ended["outcome"] == "done"
    radar = talk.arrow("radar")
    assert radar["band"] or radar["pane"]
    talk.off("radar")


def messages(talk):
    talk.run("expr 70 + 7", words="a prompt to read back")

    def read_back(_):
        talk.press("messages")
        said = talk.seen("messages")[-1]["said"]
        return "ANSWER" in said[-1]["text"] and said  # a CLI may write its transcript after the turn has ended

    said = talk.wait(read_back, timeout=15)
    start = next(index for index, message in enumerate(said) if "a prompt to read back" in message["text"])
    prompt, *rest = said[start:]
    assert (prompt["role"], rest[-1]["role"]) == ("user", "assistant")
    assert [call["args"]["command"] for message in rest for call in message["calls"]] == ["expr 70 + 7"]
    assert any(message["role"] == "tool" and "77" in message["text"] for message in rest)


def ask(talk):
    talk.model.on_side("PROBE-QUESTION", "the side answer")
    talk.press("ask")
    assert talk.seen("answer")[-1]["text"] == "the side answer"


def shown(talk, button, text):
    """At once, or where the CLI shows only what a hook says, in the course of a turn."""
    talk.press(button)
    for _ in range(3):
        talk.run("expr 1 + 2")
        if talk.has_shown(text):
            return
    talk.wait(lambda _: talk.has_shown(text), timeout=15)


def draw(talk):
    shown(talk, "draw", "drawn-by-the-probe")
    talk.press("draw")


def toast(talk):
    shown(talk, "toast", "toasted-by-the-probe")


def fill(talk):
    requests = len(talk.model.turns)
    talk.press("fill")
    talk.wait(lambda screen: "filled-by-the-probe" in screen)
    assert talk.seen("filled")[-1]["done"]
    assert len(talk.model.turns) == requests
    assert "filled-by-the-probe" in talk.turn(words="and").requests[0].new_text


def tools(talk):
    approves = talk.claims(Capability.APPROVE) == "live"  # CLIs word their dialogs for MCP tools in other ways
    add_test_server(talk.box)
    arrow = talk.on("lab")
    if talk.claims(Capability.TOOLS) == "launch":
        assert arrow["state"] == "needs restart"
        talk.restart()
    talk.wait(lambda _: talk.arrow("lab")["state"] in ("live", "partly"))
    if approves:
        talk.on("dangerous")

    assert "echo: hi" in talk.turn(gateway_call("lab", "echo", text="hi")).after(0)

    assert talk.seen("ToolFinished")[-1]["call"]["tool"] == "mcp__lab__echo"
    for card in ("lab", *["dangerous"] * approves):
        talk.off(card)


def files(talk):
    talk.on("checkpoints")
    talk.on("dangerous")
    talk.box.write("kept.txt", "the person's\n")
    # The news of an undo quotes the prompt's start, which must not hold the trigger of this turn's script.
    words = "Put made.txt in the place of kept.txt, and leave all else in this project as it is."
    talk.run("rm kept.txt && touch made.txt", words=words)
    talk.off("dangerous")
    talk.wait(lambda _: talk.agent["status"] == "idle")
    assert (talk.box.project / "made.txt").exists()

    talk.box.plugloom("undo", "--yes")
    assert (talk.box.project / "kept.txt").read_text() == "the person's\n"
    assert not (talk.box.project / "made.txt").exists()
    assert "undid your changes to kept.txt, made.txt" in talk.run("ls").news
    talk.off("checkpoints")


PROOFS = {
    Capability.EVENTS: events,
    Capability.TELL: tell,
    Capability.SYSTEM_PROMPT: system_prompt,
    Capability.REPLACE: replace,
    Capability.BLOCK: block,
    Capability.DIALOG: dialog,
    Capability.CONTINUE: send_back,
    Capability.SUBAGENTS: subagents,
    Capability.MESSAGES: messages,
    Capability.ASK: ask,
    Capability.DRAW: draw,
    Capability.TOAST: toast,
    Capability.FILL: fill,
    Capability.ANSWER: inbox.answer,
    Capability.PROMPT: inbox.prompt,
    Capability.INTERRUPT: inbox.interrupt,
    Capability.TOOLS: tools,
    Capability.FILES: files,
    Capability.REWRITE: permissions_are_the_persons,
    Capability.APPROVE: permissions_are_the_persons,
}
