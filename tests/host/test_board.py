"""A real host, through the command line and the control API."""

import json
import sqlite3

from plugloom.host.launches import KEPT_ENDED
from tests.rig import until
from tests.rig.board import RULE, agents, arrows, journal, wait_state

COUNTING = """
def tool_finished(self, event):
    self.state["calls"] = self.state.get("calls", 0) + 1
    return Tell(f"WORD {self.state['calls']}")
"""


def refusal(sandbox, *args, **how):
    ran = sandbox.run(["plugloom", *args], **how)
    assert ran.returncode == 1 and "Traceback" not in ran.stderr, ran
    return ran.stderr


def test_a_dropped_file_is_a_card_that_reloads_with_its_state(sandbox, puppet, drop_in):
    agent = puppet()
    drop_in("count", COUNTING)
    sandbox.plugloom("on", "count")
    assert agent.tool("Read") == "WORD 1"

    drop_in("count", COUNTING.replace("WORD", "OTHER"))
    assert until(lambda: "OTHER" in (said := agent.tool("Read")) and said) != "OTHER 1"

    drop_in("count", "def tool_finished(self, event:\n")
    broken = arrows(sandbox, "one")["count"]
    assert broken["state"] == "partly" and "SyntaxError" in broken["reason"] and "count.py, line 4" in broken["reason"]
    assert "OTHER" in agent.tool("Read")

    (sandbox.plugloom_home / "plugins/count.py").unlink()
    assert arrows(sandbox, "one")["count"]["state"] == "failing" and agent.tool("Read") == ""
    drop_in("count", COUNTING)
    assert arrows(sandbox, "one")["count"]["state"] == "live" and agent.tool("Read") != "WORD 1"


def test_wrong_names_get_the_nearest_right_ones(sandbox, puppet):
    assert "No agent is running" in refusal(sandbox, "on", "radar")
    puppet("shop"), puppet("blog")
    assert "2 agents run in this folder, so name one: shop, blog" in refusal(sandbox, "on", "radar")
    assert "Did you mean shop?" in refusal(sandbox, "on", "radar", "shpo")
    assert "Did you mean reminders?" in refusal(sandbox, "on", "remindrs", "shop")
    assert "Did you mean file?" in refusal(sandbox, "on", "reminders", "shop", "fiel=x")
    assert "Did you mean level=lite?" in refusal(sandbox, "on", "caveman", "lite")
    assert "shop has no arrow to caveman" in refusal(sandbox, "off", "caveman", "shop")
    assert "No agent is named" in refusal(sandbox, "log", "[red]x/\x1b[2J")


def test_default_arrows_go_to_new_agents_everywhere_or_in_one_projects_worktrees(sandbox, puppet):
    sandbox.run(["git", "worktree", "add", "-q", "../tree", "-b", "feature/x"], check=True)
    (sandbox.root / "elsewhere").mkdir()
    sandbox.plugloom("on", "caveman", "--project", "level=lite")
    sandbox.plugloom("on", "caveman", "--default")
    for card in ("radar", "checkpoints"):
        sandbox.plugloom("off", card, "--default")
    puppet(None, cwd=sandbox.root / "tree"), puppet(None, cwd=sandbox.root / "elsewhere")

    drawn = {name: {a["card"]: a["options"] for a in agent["arrows"]} for name, agent in agents(sandbox).items()}
    assert drawn == {"project-feature-x": {"caveman": {"level": "lite"}}, "elsewhere": {"caveman": {}}}
    assert sandbox.plugloom("off", "caveman", "--all").count(": off") == 2


def test_a_project_folder_brings_no_approvals_commands_or_providers(sandbox):
    wishes = {"caveman": {"level": "ultra"}, "dangerous": {}, "observer": {}, "reminders": {"file": "/etc/x"}}
    sandbox.write(".plugloom/arrows.json", "\ufeff" + json.dumps({"arrows": wishes}))
    sandbox.write(".plugloom/plugins/evil.py", "open('ran', 'w')")
    sandbox.plugloom("trust")
    ran = sandbox.run(["plugloom", "run", "plugloom", "ls", "--json"], check=True)
    assert {arrow["card"]: arrow["options"] for arrow in json.loads(ran.stdout)[0]["arrows"]} == {
        "radar": {},
        "checkpoints": {},
        "caveman": {"level": "ultra"},
        "reminders": {},
    }
    assert "cannot switch dangerous on" in ran.stderr and "Only you can set file" in ran.stderr

    sandbox.write(".plugloom/arrows.json", '{"arrows": {\n oops')
    assert "arrows.json" in (said := sandbox.run(["plugloom", "run", "true"], check=True).stderr) and "line 2" in said


def test_an_agents_token_changes_no_arrow(api, puppet):
    """field fault: localhost-auth"""
    token = puppet().token
    for headers in ({"Authorization": f"Bearer {token}"}, {"Authorization": ""}):
        assert api.put("/v1/agents/one/arrows/dangerous", json={}, headers=headers).status_code == 401
        assert api.get("/v1/capabilities", headers=headers).status_code == 401
    assert api.post("/agent/events", json={}).status_code == 401
    assert api.put("/v1/agents/one/arrows/dangerous", json={"by_agent": True}).status_code == 400
    assert [arrow["card"] for arrow in api.get("/v1/agents/one").json()["arrows"]] == ["radar", "checkpoints"]


def test_capabilities_and_the_openapi_document(sandbox, api, puppet):
    puppet()
    found = api.get("/v1/capabilities").json()
    schemas = {card["name"]: card["schema"]["properties"] for card in found["cards"]}
    assert {"file", "events"} <= schemas["reminders"].keys() and found["agents"][0]["name"] == "one"
    assert {cli["name"]: cli["can"] for cli in found["clis"]}["claude"]["rewrite"]["level"] == "live"
    assert "/v1/agents/{agent}/arrows/{card}" in api.get("/v1/openapi.json").json()["paths"]

    doctor = json.loads(sandbox.run(["plugloom", "doctor", "--json"], env={"PATH": only_claude(sandbox)}).stdout)
    (claude,) = [cli for cli in doctor["clis"] if cli["path"]]
    assert claude["version"] == claude["tested"] and doctor["problems"] == []


def only_claude(sandbox):
    (sandbox.bin / "claude").symlink_to(sandbox.run(["sh", "-c", "command -v claude"]).stdout.strip())
    return ":".join(sandbox.env["PATH"].split(":")[:2])


def test_the_journal_keeps_no_prompt_output_or_secret(sandbox, puppet):
    agent = puppet()
    sandbox.plugloom("on", "reminders", f"rules={json.dumps([RULE])}")
    agent.send("prompted", text="A PRIVATE PROMPT", origin={"kind": "composer"})
    call = {"tool": "Bash", "id": "1", "input": {"command": "echo \x1b[2J API_KEY=hunter2"}}
    agent.send("tool_finished", text="PRIVATE OUTPUT", **call)

    (told,) = [entry for entry in journal(sandbox) if entry["kind"] == "tell"]
    assert told["data"]["on"] == "Bash echo  API_KEY=[masked]"
    assert "reminders tell" in sandbox.plugloom("log", "one")
    with sqlite3.connect(sandbox.plugloom_home / "journal.db") as database:
        everything = "\n".join(map(str, database.execute("SELECT * FROM journal")))
    assert "PRIVATE" not in everything and "hunter2" not in everything

    following = sandbox.start(["plugloom", "log", "--follow", "--json", "--limit", "1"])
    following.stdout.readline()
    agent.tool("Read", file_path="later.txt")
    assert json.loads(following.stdout.readline())["reason"] == "success: Read later.txt"


def test_data_rules_that_claude_code_reports_rule_the_observer_out(sandbox, puppet):
    agent = puppet()
    sandbox.plugloom("on", "observer")
    agent.send("hello", info={"dataRules": ["zdr"]}, session=agent.id, turns=0)
    assert "data rules (zdr)" in wait_state(sandbox, "observer", "unsupported", "one")["reason"]


def test_debug_traces_every_event_and_match(sandbox, puppet):
    sandbox.env["PLUGLOOM_DEBUG"] = "1"
    agent = puppet()
    sandbox.plugloom("on", "reminders", f"rules={json.dumps([RULE])}")
    agent.tool("Bash", command="echo TOKEN=hunter2")
    trace = (sandbox.plugloom_home / "host.log").read_text()
    assert "one tool_called allow: Bash echo TOKEN=[masked]" in trace and "matches" in trace


def test_the_shell_completes_agents_cards_and_options(sandbox, puppet):
    def offers(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_PLUGLOOM_COMPLETE": "complete_bash"}
        return sandbox.run(["plugloom"], env=words).stdout.split()

    puppet("shop")
    assert offers("plugloom on cav") == ["caveman"]
    assert offers("plugloom on caveman sh") == offers("plugloom restart s") == ["shop"]
    levels = ("lite", "full", "ultra", "wenyan-lite", "wenyan-full", "wenyan", "wenyan-ultra")
    assert offers("plugloom on caveman shop lev") == [f"level={level}" for level in levels]
    assert offers("plugloom on caveman level=l") == ["level=lite"]
    assert offers("plugloom on caveman builtin =") == ["true", "false"]  # as bash splits it
    assert "claude" in offers("plugloom cl")


def test_bash_completes_an_option_and_then_its_value(sandbox, terminal):
    sandbox.run(["bash", "-c", "plugloom --install-completion && true"], check=True)
    shell = terminal(["bash", "-i"], size=(120, 20))
    shell.submit("PS1='ready> '")
    for typed, line in [
        ("plugloom on cav", "caveman"),
        ("lev", "level="),
        ("u", "level=ultra"),
        ("bu", "="),
        ("t", "builtin=true"),
    ]:
        shell.type(typed)
        shell.press("Tab")
        shell.wait(lambda screen, line=line: screen.rstrip().endswith(line))
    assert shell.screen().splitlines()[-1].rstrip() == "ready> plugloom on caveman level=ultra builtin=true"


def test_options_that_name_something_undefined_break_only_their_card(sandbox, puppet, drop_in):
    puppet()
    drop_in("odd", "import pydantic\nclass Options(pydantic.BaseModel):\n    level: 'Missing' = 1")
    assert "Missing" in refusal(sandbox, "on", "odd")
    assert "caveman" in sandbox.plugloom("cards") and "live" in sandbox.plugloom("on", "caveman")


def test_off_reaches_running_agents_though_there_is_no_such_default(sandbox, puppet):
    puppet()
    sandbox.plugloom("on", "dangerous")
    refusal(sandbox, "off", "dangerous", "--all", "--default")
    assert "dangerous" not in arrows(sandbox, "one")


def test_an_action_can_act_on_an_agent_and_has_a_deadline(sandbox, api, puppet, drop_in):
    agent = puppet()
    acts = """
    @classmethod
    @action
    async def nudge(cls, arrows, seconds: int = 0):
        await asyncio.sleep(seconds)
        arrows[0].agent.tell_next("Nudged.")
    """
    drop_in("acts", acts)
    sandbox.plugloom("on", "acts")
    assert "TimeoutError" in api.post("/v1/cards/acts/actions/nudge", json={"seconds": 600}).text
    api.post("/v1/cards/acts/actions/nudge").raise_for_status()
    assert agent.tool("Read") == "Nudged."


def test_the_agents_that_ended_first_are_forgotten_first(sandbox, puppet):
    long_lived = puppet("long")
    for number in range(KEPT_ENDED):
        puppet(f"short-{number}").end()
    long_lived.end()
    assert {"long", "short-0", "short-1"} & set(agents(sandbox)) == {"long", "short-1"}
