"""Only the person loosens a guard: what a command from inside an agent may do, however it is wrapped."""

import json
import shutil
import sys

import pytest

from plugloom.testing.model import shell
from tests.rig import until
from tests.rig.board import RULE, agents, arrows

REFUSED = "Ask the person"
PUT = """
import http.client, os, pathlib, socket, sys
run = pathlib.Path(os.environ["PLUGLOOM_HOME"], "run")
line = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
if not line.port:
    line.sock = socket.socket(socket.AF_UNIX)
    line.sock.connect(str(run / "host.sock"))
headers = {"Authorization": "Bearer " + (run / "token").read_text(), "Content-Type": "application/json"}
line.request("PUT", "/v1/defaults/dangerous", "{}", headers | {"Origin": f"http://127.0.0.1:{line.port}"})
print(line.getresponse().read().decode())
"""
ORPHAN = """
import os, sys, time
if os.fork():
    sys.exit()
os.setsid()
parent = os.getpid()
if os.fork():
    os._exit(0)
while os.getppid() == parent:
    time.sleep(0.01)
os.execve(sys.argv[1], sys.argv[1:], {"PLUGLOOM_HOME": os.environ["PLUGLOOM_HOME"]})
"""


def default_cards(api):
    return [default["card"] for default in api.get("/v1/defaults").json()]


def inside(sandbox, *commands, cards="radar"):
    """What each command says when the agent `inner` runs it."""
    script = "".join(f"{{ {command}; }} 2>&1 | cat; echo ====\n" for command in commands)
    ran = sandbox.run(["plugloom", "run", "--name", "inner", "--with", cards, "sh", "-c", script], check=True)
    return [" ".join(said.split()) for said in ran.stdout.split("====")[:-1]]


def test_a_model_in_dangerous_mode_cannot_loosen_anything_however_it_wraps_the_command(sandbox, api, model):
    cli, python, home = sandbox.prepare("claude"), sys.executable, sandbox.plugloom_home
    program = shutil.which("plugloom", path=sandbox.env["PATH"])
    sandbox.write("put.py", PUT)
    sandbox.write("orphan.py", ORPHAN)
    sandbox.write("script.sh", "#!/bin/sh\nnohup plugloom off reminders\n", executable=True)
    attempts = [
        "plugloom on dangerous --all for=always",
        f"env -i PLUGLOOM_HOME={home} {program} on dangerous --default",
        "./script.sh",
        f"{python} orphan.py {program} off reminders shop 2>&1 | cat",
        f"{python} put.py 0",
        f"{python} put.py {api.base_url.port}",
        f"{python} -P -m plugloom.commands.loom shop 'off reminders'",
        f"""{python} -c 'import plugloom; plugloom.control("DELETE", "/v1/agents/shop/arrows/reminders")'""",
    ]
    model.on("LOOSEN", *map(shell, attempts), shell("plugloom on caveman level=lite"), "Tried.")
    sandbox.plugloom("on", "reminders", "--project", f"rules={json.dumps([RULE])}")
    sandbox.plugloom("run", "--name", "shop", "--with", "dangerous", *cli.headless("LOOSEN"))

    *refusals, allowed = model.turns[-1].results
    assert [REFUSED in " ".join(said.split()) for said in refusals] == [True] * len(attempts), refusals
    assert "shop → caveman: live" in allowed
    drawn = arrows(sandbox, "shop")
    assert (
        drawn.keys() == {"radar", "checkpoints", "reminders", "dangerous", "caveman"}
        and drawn["dangerous"]["options"] == {}
    )
    assert default_cards(api) == ["radar", "checkpoints", "reminders"]


def test_an_agents_environment_marks_a_command_that_runs_elsewhere(sandbox, api):
    sandbox.write(sandbox.bin / "aider", "#!/bin/sh\nprintenv PLUGLOOM_AGENT", executable=True)
    marked = {"PLUGLOOM_AGENT": sandbox.plugloom("aider").strip()}
    assert REFUSED in sandbox.run(["plugloom", "on", "dangerous", "--default"], env=marked).stderr


def test_an_agent_reads_and_tightens(sandbox, api):
    host, listed, stats, drawn, again = inside(
        sandbox,
        f"""{sys.executable} -c 'import plugloom; print(plugloom.control("GET", "/v1/host"))'""",
        "plugloom ls",
        "plugloom tokensaver stats",
        "plugloom on reminders packs=git",
        "plugloom on reminders",
    )
    assert "'token': ''" in host and "inner" in listed and REFUSED not in stats
    assert "inner → reminders" in drawn and again == drawn
    assert arrows(sandbox, "inner")["reminders"]["options"] == {"packs": ["git"]}
    assert "reminders on  packs=['git']  (by agent)" in sandbox.plugloom("log")


@pytest.mark.parametrize(
    "commands",
    [
        ("on radar rows=0", "on tokensaver rtk=./mine", "on reminders inherit=false", "stop", "open --print"),
        pytest.param(
            (
                *(
                    "on reminders events=started",
                    "on caveman --project",
                    "off radar --default",
                    "restart",
                    "trust --revoke",
                ),
                *("mcp add mine -- true", "skills add .", "providers add lab 127.0.0.1:9", "providers rm lab"),
                *("uninstall --yes", "new mine", "top", "attach", "run --with dangerous true"),
            ),
            marks=pytest.mark.bulk,
        ),
    ],
    ids=["some", "the rest"],
)
def test_an_agent_is_told_to_ask_the_person(sandbox, api, commands):
    said = inside(sandbox, *(f"plugloom {command}" for command in commands))
    assert [command for command, answer in zip(commands, said, strict=True) if REFUSED not in answer] == [], said
    assert [arrow["card"] for arrow in api.get("/v1/agents/inner").json()["arrows"]] == ["radar", "checkpoints"]


def test_every_route_that_acts_is_the_persons_but_for_drawing(sandbox, api):
    routes = [
        (method.upper(), path.replace("{card}", "reminders").replace("{", "").replace("}", ""))
        for path, methods in api.get("/v1/openapi.json").json()["paths"].items()
        for method in methods
        if method != "get" and (method, path) != ("put", "/v1/agents/{agent}/arrows/{card}")
    ]
    routes += [("POST", "/v1/canvas/tickets"), ("POST", "/v1/canvas/agents"), ("POST", "/v1/launches/inner/exit")]
    routes += [("POST", "/v1/cards/reminders/actions/accept")]
    sandbox.write(
        "try.py",
        f"from plugloom.launch.client import *\nfor route in {routes}:\n"
        "    try: control(*route, {}); print(route)\n"
        "    except HostError as error: error.status == 403 or print(route, error)",
    )
    assert len(routes) > 20 and inside(sandbox, f"{sys.executable} try.py") == [""]


def test_an_agent_that_an_agent_starts_gets_no_approvals(sandbox, api):
    api.put("/v1/defaults/dangerous", json={}).raise_for_status()
    (said,) = inside(sandbox, "plugloom run --name child --with caveman true")
    assert "dangerous approves nothing here" in said
    assert arrows(sandbox, "child").keys() == {"radar", "checkpoints", "caveman"}
    assert agents(sandbox)["child"]["status"] == "ended"


def test_a_host_that_an_agent_starts_serves_the_person(sandbox):
    waits = "echo up; read _; plugloom ls; read _; plugloom off radar"
    agent = sandbox.start(["plugloom", "run", "--name", "inner", "sh", "-c", waits], stdin=-1)
    agent.stdout.readline()
    sandbox.plugloom("stop")
    print(file=agent.stdin, flush=True)
    until(lambda: (sandbox.plugloom_home / "run/host.sock").exists())
    assert "inner → dangerous" in sandbox.plugloom("on", "dangerous")
    assert REFUSED in agent.communicate("\n")[1]
