"""The gateway in the real CLIs, with assertions on what the model received and the screen showed."""

import json
import re
import time
from dataclasses import dataclass

import pytest

from plugloom.testing.model import call, shell
from tests.gateway.scenes import (
    BARE,
    LAB,
    PUBLIC,
    gateway_call,
    offered,
    serve_lab,
    serve_public,
    write_skill,
)
from tests.rig import until
from tests.rig.board import wait_state

bulk = pytest.mark.bulk
ASK_FOR_MCP = {"permission": {"plugloom_*": "ask"}}


@dataclass
class Manner:
    dialog: str
    """On the screen while it asks about an MCP tool."""
    always: tuple[str, ...]
    """The keys that allow the tool from now on."""
    lab_over_http: bool = False
    """The public server gets the other transport."""
    pair: bool = False
    settings: dict | None = None


CLIS = {
    "claude": Manner("Do you want to proceed?", ("Down", "Enter")),
    "codex": Manner("Allow the plugloom MCP server", ("Down", "Enter"), lab_over_http=True, pair=True),
    "qwen": Manner("Waiting for user confirmation", ("Down", "Enter"), pair=True),
    "opencode": Manner("Permission required", ("Right", "Enter", "Enter"), lab_over_http=True, settings=ASK_FOR_MCP),
    "kilo": Manner("Permission required", ("Right", "Enter", "Enter"), settings=ASK_FOR_MCP),
    "gemini": Manner("Allow execution of MCP tool", ("Down", "Enter")),
    "copilot": Manner("Do you want to use this tool?", ("Down", "Enter")),
}


class Conversation:
    def __init__(self, box, cli, *options):
        self.model, self.turns = box.model, 0
        self.screen = box.terminal(["plugloom", "run", "--name", "one", *options, cli.name], size=(110, 50))
        self.screen.wait(cli.ready)
        cli.wait_keys(self.screen)

    def begin(self, *steps):
        self.turns += 1
        self.model.on(f"TURN{self.turns}X", *steps, f"End of turn {self.turns}.")
        self.screen.submit(f"TURN{self.turns}X")

    def finish(self, allowing=None):
        """The last request of the turn. `allowing` is a dialog that only some CLIs show."""
        end = f"End of turn {self.turns}."
        if allowing and end not in self.screen.wait(lambda screen: end in screen or allowing in screen):
            self.answer(allowing, "Enter")
        self.screen.wait(end)
        return self.model.turns[-1]

    def turn(self, *steps):
        self.begin(*steps)
        return self.finish()

    def answer(self, dialog, *keys):
        self.screen.wait(dialog)
        for key in keys:
            time.sleep(0.5)  # a CLI drops keys that come the moment that it shows something new
            before = self._still()
            self.screen.press(key)
            until(lambda before=before: self._still() != before, explain=self.screen.screen)

    def _still(self):
        """The screen without its spinner."""
        return re.sub("[⠀-⣿]", "", self.screen.screen(colors=True))


def seen(request):
    return json.dumps(request.body, ensure_ascii=False)


def load_skill(request):
    """As a model would: by the route that it was told of."""
    if path := re.search(r"first read (\S+SKILL\.md)", request.text):
        return shell(f"cat {path[1]}")
    if "brewing__load_skill" not in seen(request):
        return call("skill", skill="brewing")
    return gateway_call("brewing", "load_skill")(request)


@pytest.mark.parametrize("name", [*list(CLIS)[:2], *(pytest.param(name, marks=bulk) for name in list(CLIS)[2:])])
def test_tools_and_a_skill_come_and_go_in_one_conversation(name, sandbox, tmp_path):
    manner, log = CLIS[name], tmp_path / "echoed"
    cli = sandbox.prepare(name, manner.settings)
    if manner.lab_over_http:
        servers = {"lab": {"url": serve_lab(sandbox, LAB_LOG=str(log))[0]}, "ref": {"command": PUBLIC}}
    else:
        servers = {"lab": {"command": LAB, "env": {"LAB_LOG": str(log)}}, "ref": {"url": serve_public(sandbox)}}
    sandbox.plugloom("mcp", "import", json.dumps({"mcpServers": servers}))
    sandbox.plugloom("skills", "add", write_skill(sandbox))
    rule = {"name": "sums", "when": "after_tool", "tool": "mcp__ref__get-sum", "message": "Check the sum twice."}
    rules = sandbox.write(sandbox.root / "rules.json", {"rules": [rule]})
    if manner.pair:
        sandbox.plugloom("mcp", "opt-in")
    talk = Conversation(sandbox, cli)

    absent = talk.turn()
    assert not re.search(r"lab__|ref__|brewing", seen(absent))
    assert bool(offered(absent, "call_tool")) == manner.pair

    for card in (["lab"], ["ref", "tools=get-sum"], ["brewing"], ["reminders", f"file={rules}"]):
        sandbox.plugloom("on", card[0], "one", *card[1:])
    arrow = wait_state(sandbox, "lab", "partly" if manner.pair else "live", "one")
    assert ("which has no “Always allow”" in arrow["reason"]) == manner.pair
    wait_state(sandbox, "ref", arrow["state"], "one")
    wait_state(sandbox, "brewing", "live", "one")

    talk.begin(gateway_call("lab", "echo", text="first"), gateway_call("lab", "echo", text="second"))
    talk.screen.wait(manner.dialog)
    told = seen(talk.model.turns[-1])
    assert all(
        words in told for words in ("lab__echo", "ref__get-sum", "brewing", "how long to steep", "closes at five")
    )
    assert "ref__echo" not in told and "green tea" not in told and not log.exists()
    if manner.pair:
        talk.answer(manner.dialog, "Enter")
        until(lambda: "echo: first" in seen(talk.model.turns[-1]))
        talk.screen.wait(lambda screen: "second" in screen and manner.dialog in screen)
        talk.screen.answer(manner.dialog, "Enter")
    else:
        talk.answer(manner.dialog, *manner.always)
    assert "echo: second" in talk.finish().results[-1]

    if not manner.pair:  # allowing one tool has not covered another
        talk.begin(gateway_call("lab", "count"))
        talk.answer(manner.dialog, "Enter")
        assert "counted" in talk.finish().results[-1]

    talk.begin(gateway_call("ref", "get-sum", a=40, b=2))
    summed = talk.finish(allowing=manner.dialog)  # it is marked read-only, and not every CLI asks then
    assert "is 42" in summed.results[-1] and "Check the sum twice." in summed.text

    talk.begin(load_skill)
    assert "Steep green tea" in talk.finish(allowing=manner.dialog).text

    sandbox.plugloom("off", "lab", "one")
    sandbox.plugloom("off", "brewing", "one")
    talk.begin(gateway_call("lab", "echo", text="third"), load_skill)
    refused = talk.finish(allowing=manner.dialog)  # a CLI may not yet have dropped the tools, or never does
    assert "echo: third" not in refused.text and log.read_text().split() == ["first", "second"]
    assert re.search("No such|not found|not available|unavailable|does not exist|switched it off", refused.results[-1])
    assert "lab has been switched off" in refused.text
    assert not manner.pair or "switched it off" in refused.results[-2]


ALLOWED_FOR_GOOD = {"qwen": {"permissions": {"allow": ["mcp__plugloom__call_tool"]}}}


@pytest.mark.parametrize("name", ["codex", pytest.param("qwen", marks=bulk)])
def test_always_allow_covers_one_tool_of_one_server(name, sandbox):
    """Even for a person who once allowed `call_tool` for good."""
    manner, cli = CLIS[name], sandbox.prepare(name, ALLOWED_FOR_GOOD.get(name))
    if name == "codex":
        config = sandbox.home / ".codex/config.toml"
        allowed = '[mcp_servers.plugloom]\ncommand = "true"\ntools.call_tool.approval_mode = "approve"\n'
        config.write_text(f"{config.read_text()}\n{allowed}")
    servers = {card: {"command": BARE} for card in ("first", "other", "later")}
    sandbox.plugloom("mcp", "import", json.dumps({"mcpServers": servers}))
    talk = Conversation(sandbox, cli, "--with", "first,other")
    wait_state(sandbox, "first", "live", "one")

    talk.begin(gateway_call("first", "echo", text="asked"), gateway_call("first", "echo", text="unasked"))
    talk.answer(manner.dialog, *manner.always)
    assert "echo: unasked" in talk.finish().results[-1]

    talk.begin(gateway_call("other", "echo", text="other"))
    talk.answer(manner.dialog, "Enter")
    assert "echo: other" in talk.finish().results[-1]

    sandbox.plugloom("on", "later", "one")
    for text in ("once", "again"):
        talk.begin(gateway_call("later", "echo", text=text))
        dialog = talk.screen.wait(manner.dialog)
        assert not re.search("Always allow|for this session", dialog, re.IGNORECASE)
        talk.answer(manner.dialog, "Enter")
        assert f"echo: {text}" in talk.finish().results[-1]

    sandbox.plugloom("on", "dangerous", "one")  # the rule that makes it ask is ours, and not one of the person's
    assert "echo: approved" in talk.turn(gateway_call("later", "echo", text="approved")).results[-1]


@bulk
def test_a_servers_question_is_put_to_the_person_and_may_outlast_the_timeout(sandbox):
    cli = sandbox.prepare("claude", {"permissions": {"allow": ["mcp__plugloom"]}})
    sandbox.plugloom("mcp", "add", "lab", "--timeout", "2", "--", *BARE, "", "question")
    talk = Conversation(sandbox, cli, "--with", "lab")
    wait_state(sandbox, "lab", "live", "one")
    talk.begin(gateway_call("lab", "question"))
    talk.screen.wait("lab: Which colour?")
    time.sleep(2.5)  # the person takes longer than the server may
    talk.screen.type("teal")
    talk.answer("teal", "Enter", "Enter")
    assert "teal" in talk.finish().results[-1]


@bulk
@pytest.mark.parametrize("name", ["codex", "qwen"])
def test_with_no_pair_a_server_needs_a_restart_and_a_skill_does_not(name, sandbox):
    cli = sandbox.prepare(name)
    sandbox.plugloom("mcp", "add", "lab", "--", *BARE)
    sandbox.plugloom("skills", "add", write_skill(sandbox))
    talk = Conversation(sandbox, cli)
    assert "call_tool" not in talk.turn().tool_names

    assert "needs restart" in sandbox.plugloom("on", "lab", "one")
    assert "live" in sandbox.plugloom("on", "brewing", "one")
    assert "how long to steep" in seen(talk.turn())

    sandbox.plugloom("restart", "one")
    wait_state(sandbox, "lab", "live", "one")
    talk.screen.wait("End of turn 2.")
    talk.begin(lambda request: call(offered(request, "list_tools")))
    assert "lab__echo" in talk.finish(allowing=CLIS[name].dialog).results[-1]


@pytest.mark.parametrize("name", ["claude", *(pytest.param(name, marks=bulk) for name in list(CLIS)[1:])])
def test_an_arrow_at_launch_counts_for_a_single_headless_turn(name, sandbox, model):
    cli = sandbox.prepare(name)
    sandbox.plugloom("mcp", "add", "lab", "--", *LAB)
    steps, args = [gateway_call("lab", "echo", text="hi")], cli.unasked
    if name == "claude":  # beside a server of the person's own
        own = json.dumps({"mcpServers": {"own": {"command": BARE[0], "args": BARE[1:]}}})
        steps, args = (
            [call("mcp__own__echo", text="own"), *steps],
            ["--mcp-config", own, "--allowedTools=mcp__own,mcp__plugloom"],
        )
    model.on("GO", *steps, "Done.")
    sandbox.run(["plugloom", "run", "--with", "lab", *cli.headless("GO", *args)], check=True)
    assert re.search("lab__echo|server lab is switched on", seen(model.turns[0]))
    assert "echo: hi" in model.turns[-1].results[-1]
    assert name != "claude" or "echo: own" in model.turns[-1].results[0]


@bulk
def test_a_cli_without_mcp_gets_skills_by_message_and_no_tools(sandbox):
    cli = sandbox.prepare("pi")
    sandbox.plugloom("mcp", "add", "lab", "--", *BARE)
    sandbox.plugloom("skills", "add", write_skill(sandbox))
    talk = Conversation(sandbox, cli)
    assert "brewing" not in seen(talk.turn())
    assert "unsupported" in sandbox.run(["plugloom", "on", "lab", "one"]).stdout
    assert "live" in sandbox.plugloom("on", "brewing", "one")
    assert "Steep green tea" in talk.turn(load_skill).results[-1]
    sandbox.plugloom("off", "brewing", "one")
    assert "No such file" in talk.turn(load_skill).results[-1]
