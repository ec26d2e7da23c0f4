"""The board in Chromium, with stand-ins for the agents."""

import itertools
import os
import re
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.rig import ROOT, until
from tests.rig.board import host_pid
from tests.rig.puppets import arrows_of

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
PARTLY_DANGEROUS = """
from plugloom import Partly
from plugloom.plugins import dangerous

class Limited(dangerous.Dangerous):
    title = "Limited"

    def problem(self):
        return Partly("It has limits.")
"""
OUTSIDE_PLUGIN = f'''
from enum import Enum
from pydantic import BaseModel, Field
from plugloom import Button, Column, Plugin, Table

class Mood(Enum):
    calm = "calm"
    loud = "loud"

class Outside(Plugin):
    """{MARKUP}"""
    title = "Outside"

    class Options(BaseModel):
        greeting: str = Field(description="{MARKUP}")
        times: int = Field(1, ge=1)
        mood: Mood = Mood.calm
        shout: bool = False
        words: list[str] = []
        table: dict[str, int] = {{}}

    def band(self):
        return Column(self.options.greeting, Button(f"Pressed {{self.state.get('n', 0)}}", self._count))

    @classmethod
    def card(cls, arrows):
        return Table(["agent", "says"], [[arrow.agent.name, "{MARKUP}"] for arrow in arrows])

    def _count(self):
        self.state["n"] = self.state.get("n", 0) + 1
'''


def test_the_keyboard_does_it_all(sandbox, api, puppet, open_tab):
    tab = open_tab()
    page, keys = tab.page, tab.page.keyboard

    def tab_to(target):
        for _ in range(80):
            if target.evaluate("element => element === document.activeElement"):
                return
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    expect(page.get_by_role("heading", name="No agents yet")).to_be_visible()
    assert page.url == f"{api.url}/" and tab.context.cookies() == []
    one = puppet("one")
    tab_to(tab.node("one"))
    keys.press("Space")
    expect(tab.inspector).to_be_visible()
    x, y = tab.position("one")
    for _ in range(10):
        keys.press("ArrowLeft")
    until(lambda: tab.position("one") == [x - 50, y])

    keys.press("Enter")
    expect(tab.inspector.get_by_role("heading", name="one")).to_be_focused()
    tab_to(page.get_by_role("switch", name="Caveman for one"))
    keys.press("Space")
    expect(tab.arrow("one", "Caveman")).to_have_attribute("data-state", "live")

    # Dangerous mode asks first, with the focus on Cancel.
    tab_to(page.get_by_role("switch", name="Dangerous mode for one"))
    keys.press("Space")
    expect(tab.dialog).to_contain_text("without asking you")
    keys.press("Enter")
    expect(tab.dialog).to_have_count(0)
    assert "dangerous" not in arrows_of(api, "one")
    keys.press("Space")
    tab_to(tab.dialog.get_by_label("For", exact=True))
    keys.type("20m\n")
    expect(tab.node("one")).to_contain_text(re.compile(r"1\dm \d\ds left"))
    expect(tab.dialog).to_have_count(0)

    keys.press("Escape")
    expect(tab.inspector).to_have_count(0)
    tab_to(tab.node("one").get_by_role("button", name="Dangerous mode: live"))
    keys.press("Delete")
    until(lambda: "dangerous" not in arrows_of(api, "one"))

    keys.press("/")
    expect(page.get_by_label("Find a card")).to_be_focused()
    keys.type("rtk")
    tab_to(tab.shelved("Token saver"))
    keys.press("Enter")
    tab_to(page.get_by_role("switch", name="Token saver for New agents"))
    keys.press("Space")
    expect(tab.arrow("New agents", "Token saver")).to_have_attribute("data-state", "default")

    # Another tab has the same board, and follows the command line.
    other = open_tab()
    until(lambda: other.position("one") == tab.position("one"))
    assert other.position("one")[0] == x - 50
    sandbox.plugloom("off", "caveman", "one")
    expect(other.arrow("one", "Caveman")).to_have_count(0)
    one.end()
    other.press("Clear 1 ended")
    expect(tab.node("one")).to_have_count(0)


def test_an_arrow_that_approves_is_red_even_if_only_partly(sandbox, api, puppet, open_tab):
    sandbox.write(sandbox.plugloom_home / "plugins/limited.py", PARTLY_DANGEROUS)
    puppet("one")
    api.put("/v1/agents/one/arrows/limited", json={}).raise_for_status()

    arrow = open_tab().arrow("one", "Limited")

    expect(arrow).to_have_attribute("data-state", "partly")
    expect(arrow).to_have_css("--state", arrow.evaluate("arrow => getComputedStyle(arrow).getPropertyValue('--red')"))


def test_an_outside_plugin_gets_a_form_and_its_text_stays_text(sandbox, api, puppet, open_tab):
    sandbox.write(sandbox.plugloom_home / "plugins/outside.py", OUTSIDE_PLUGIN)
    one = puppet("one", model=MARKUP)
    one.tool("Bash", one.subagent(MARKUP), command=MARKUP)
    tab = open_tab()

    tab.shelved("Outside").drag_to(tab.node("one"))
    tab.fill(Greeting=MARKUP, Times=0)
    tab.press("Switch on")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("It must be greater than or equal to 1")
    tab.fill(Times=3, Words="a, b", Table='{"k": 1}')
    tab.dialog.get_by_label("Mood").select_option("loud")
    tab.dialog.get_by_role("switch", name="Shout").click()
    tab.press("Switch on")
    tab.press("Pressed 0")
    expect(tab.node("one").get_by_role("button", name="Pressed 1")).to_be_visible()
    options = {"greeting": MARKUP, "times": 3, "mood": "loud", "shout": True, "words": ["a", "b"], "table": {"k": 1}}
    assert arrows_of(api, "one")["outside"]["options"] == options

    # An emptied field goes back to its default, and an option changed elsewhere meanwhile stays.
    tab.press("Outside: live")
    expect(tab.inspector.get_by_label("Words")).to_have_value("a, b")
    tab.inspector.get_by_label("Times").fill("")
    api.put("/v1/agents/one/arrows/outside", json={"options": {"mood": "calm"}})
    tab.press("Apply")
    del options["times"]
    until(lambda: arrows_of(api, "one")["outside"]["options"] == options | {"mood": "calm"})

    for place in (tab.node("one"), tab.node("Outside"), tab.shelved("Outside"), tab.inspector):
        expect(place).to_contain_text(MARKUP)
    assert tab.page.locator("img, b:text-is('bold')").count() == 0

    (sandbox.plugloom_home / "plugins/outside.py").unlink()
    expect(tab.arrow("one", "outside")).to_have_attribute("data-state", "failing")
    tab.press("Switch off")
    until(lambda: "outside" not in arrows_of(api, "one"))


def test_views_defaults_and_shelves(sandbox, api, puppet, open_tab):
    tab = open_tab()
    page = tab.page

    tab.press("Defaults for one project")
    tab.fill(Folder=sandbox.project)
    tab.press("Add to the board")
    page.get_by_role("switch", name="Observer for New agents in project").click()
    expect(tab.arrow("New agents in project", "Observer")).to_have_attribute("data-state", "default")
    one, _ = puppet("one"), puppet("elsewhere", cwd=sandbox.home)
    assert "observer" in arrows_of(api, "one") and "observer" not in arrows_of(api, "elsewhere")
    page.keyboard.press("Escape")

    one.send("prompted", text="Commit it", origin={"kind": "composer"})
    one.tool("Bash", command="git commit --no-verify -m x")
    expect(tab.node("one")).to_contain_text("Heads up")
    tab.press("Dismiss", tab.node("one"))
    expect(tab.node("one")).not_to_contain_text("Heads up")

    tab.press("Add an MCP server")
    tab.fill(Name="lab", Command=f"{sys.executable} {ROOT}/tests/gateway/lab.py")
    tab.press("Add")
    tab.press("Test", tab.inspector)
    expect(tab.inspector).to_contain_text(re.compile(r"\d+ tools, an estimated"))
    page.get_by_role("switch", name="lab for one").click()
    expect(tab.node("lab")).to_contain_text("MCP server · 1 agent")
    tab.press("Remove", tab.inspector)
    tab.press("Remove", tab.dialog)
    expect(tab.node("lab")).to_have_count(0)

    tab.press("Add an MCP server")
    tab.press("Import from your CLIs")
    tab.fill(**{"Paste JSON": '{"mcpServers": {"kept": {"command": "true"}, "left": {"command": "true"}}}'})
    tab.dialog.get_by_role("checkbox", name="left").uncheck()
    tab.press("Add 1 server")
    expect(page.get_by_role("region", name="MCP servers").locator(".shelf-item")).to_contain_text(["kept"])

    sandbox.write(sandbox.home / "skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nSweep.\n")
    tab.press("Add skills")
    tab.fill(**{"Folder or git URL": "~/skills"})
    tab.press("Add")
    expect(page.get_by_role("region", name="Skills")).to_contain_text("Tidy up.")


def test_the_page_says_when_the_host_is_away_and_recovers(sandbox, api, open_tab):
    tab = open_tab(f"{api.url}/#ticket={api.post('/v1/canvas/tickets').json()}")
    away = tab.page.get_by_text("The host is away.")
    expect(tab.node("New agents")).to_be_visible()
    sandbox.plugloom("stop")
    expect(away).to_be_visible()
    sandbox.plugloom("on", "caveman", "--default")
    expect(tab.arrow("New agents", "Caveman")).to_be_attached()
    expect(away).to_have_count(0)

    tab.page.reload()
    expect(tab.node("Caveman")).to_be_visible()
    for address in (api.url, f"{api.url}/#token=wrong"):
        expect(open_tab(address).page.get_by_text("This tab needs your token")).to_be_visible()


@pytest.mark.bulk
def test_a_host_that_hangs_counts_as_away(sandbox, open_tab):
    tab = open_tab()
    expect(tab.node("New agents")).to_be_visible()
    os.kill(host_pid(sandbox), signal.SIGSTOP)
    try:
        expect(tab.page).to_have_title("Host away · plugloom")
    finally:
        os.kill(host_pid(sandbox), signal.SIGCONT)
    expect(tab.page).to_have_title("plugloom")


def test_another_page_in_the_browser_can_do_nothing(sandbox, api, open_tab):
    """Not even with the token, which it has no way to get."""

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    agent = api.post("/v1/canvas/agents", json={"cli": "aider", "folder": str(sandbox.project), "name": "one"}).json()
    tab = open_tab()
    expect(tab.node("one")).to_contain_text("ready in")
    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        other = tab.context.new_page()
        other.goto(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    outcomes = other.evaluate(
        """async ([url, token, agent]) => {
            const opens = (path) => new Promise((resolve) => {
                const line = new WebSocket(url.replace("http", "ws") + path, ["plugloom", `bearer.${token}`]);
                line.onopen = line.onerror = (event) => resolve(event.type === "open");
            });
            const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
            const put = fetch(`${url}/v1/agents/one/arrows/caveman`, { method: "PUT", headers, body: "{}" });
            return Promise.all([
                opens("/v1/canvas/stream"),
                opens(`/v1/canvas/agents/${agent}/terminal`),
                put.then(() => true, () => false),
                !!(document.cookie || localStorage.length || sessionStorage.length),
            ]);
        }""",
        [api.url, api.token, agent["id"]],
    )
    assert outcomes == [False] * 4 and "caveman" not in arrows_of(api, "one")


@pytest.mark.bulk
def test_a_terminal_takes_keys_and_gives_its_selection(sandbox, api, open_tab):
    api.post("/v1/canvas/agents", json={"cli": "aider", "folder": str(sandbox.project), "name": "one"})
    tab = open_tab()
    page, keys, screen = tab.page, tab.page.keyboard, tab.page.locator(".xterm-rows")
    expect(screen).to_contain_text("ready in")
    tab.press("Enlarge the terminal")
    expect(page.get_by_role("textbox", name="Terminal of one")).to_be_focused()
    expect(screen).to_contain_text("ready in")
    keys.type("stty -icanon; echo raw$((1)); head -c 6 | od -An -c\n")
    expect(screen).to_contain_text("raw1")
    for key in ("n", "Control+z", "Control+b", "Shift+Enter", "x", "y"):
        keys.press(key)
    expect(screen).to_contain_text(re.compile(r"n\s+002\s+033\s+\\n\s+x\s+y"))

    row = screen.locator("div").first.bounding_box()
    page.mouse.move(row["x"] + 2, row["y"] + 5)
    page.mouse.down()
    page.mouse.move(row["x"] + 200, row["y"] + 5, steps=30)
    page.mouse.up()
    until(lambda: page.evaluate("() => navigator.clipboard.readText()").startswith("ready in"))
    keys.press("F6")
    expect(page.get_by_role("textbox", name="Terminal of one")).not_to_be_focused()


@pytest.mark.bulk
def test_thirty_agents_are_placed_tidily_and_one_that_waits_is_announced(api, puppet, open_tab):
    tab = open_tab()
    page = tab.page
    tab.settings("General")
    page.get_by_role("switch", name="Notify me").click()
    tab.press("Close")
    page.evaluate("""() => {
        window.notes = [];
        document.hasFocus = () => false;
        window.Notification = class { static permission = "granted"; constructor(title) { notes.push(title); } };
    }""")
    crowd = [puppet(f"agent-{number}") for number in range(30)]
    for agent in crowd[::4]:  # these grow after they have been placed
        for task in ("scan", "review", "test"):
            agent.subagent(task)
    crowd[-1].status("waiting")
    expect(page).to_have_title("(1) agent-29 needs you · plugloom")
    assert page.evaluate("() => notes") == ["agent-29 needs you"]

    def tidy():
        boxes = page.locator(".node").evaluate_all(
            "nodes => nodes.map((node) => node.getBoundingClientRect().toJSON())"
        )
        board = page.locator(".board").bounding_box()
        apart = all(
            a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            for a, b in itertools.combinations(boxes, 2)
        )
        return len(boxes) == 33 and apart and all(board["x"] <= box["left"] and box["right"] <= 1440 for box in boxes)

    until(tidy)
    tab.press("1 needs you")
    until(lambda: tab.node("agent-29").bounding_box()["width"] > 350)
