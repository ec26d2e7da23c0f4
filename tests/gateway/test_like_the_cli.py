"""The same server and the same skills, given to the plain CLI and through plugloom, come to the same."""

import json
import re

import pytest

from plugloom.testing.model import call, shell
from tests.gateway.scenes import BARE, gateway_call, offered

bulk = pytest.mark.bulk
ENV = {
    "SSH_AUTH_SOCK": "/tmp/no-agent.sock",
    "GIT_AUTHOR_NAME": "Ada",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.abbrev",
    "GIT_CONFIG_VALUE_0": "9",
    "TRACKER_TOKEN": "of-the-project",
    "COLOUR": "red",
}


def own_server(name, command):
    """The arguments and settings that give the CLI the server `lab` by itself."""
    server = {"command": command[0], "args": command[1:]}
    if name == "claude":
        return [f"--mcp-config={json.dumps({'mcpServers': {'lab': server}})}"]
    if name == "qwen":
        return [f"--mcp-config={json.dumps({'mcpServers': {'lab': server | {'alwaysLoadTools': True}}})}"]
    settings = server | {"required": True}
    return [word for key in settings for word in ("-c", f"mcp_servers.lab.{key}={json.dumps(settings[key])}")]


def own_call(tool):
    return lambda request: call(offered(request, tool) or f"mcp__lab__{tool}")


@pytest.mark.parametrize("name", ["claude", pytest.param("codex", marks=bulk), pytest.param("qwen", marks=bulk)])
def test_an_untidy_server_works_and_is_given_the_same(name, sandbox, model):
    """field fault: mcp-stray-line, mcp-one-bad-item, mcp-env"""
    cli, command = sandbox.prepare(name), [*BARE, "union" if name == "claude" else "", "count", "roots"]
    tools = ["count", "count", "count", "roots", "where"]
    sandbox.plugloom("mcp", "add", "lab", "--", *command)
    model.on("PLAIN", *map(own_call, tools), "Done.")
    model.on("WOVEN", *(gateway_call("lab", tool) for tool in tools), "Done.")
    unasked = ["--allowedTools=mcp__lab,mcp__plugloom"] if name == "claude" else cli.unasked

    def outcome(argv):
        sandbox.run(argv, env=ENV, check=True)
        *answers, where = (result.replace('\\"', '"') for result in model.turns[-1].results)
        env = {variable: f'"{variable}": "{value}"' in where for variable, value in ENV.items()}
        said = " ".join(answers)
        return re.findall(r'file://[^"]+', said), env, re.findall(r"count (\d)", said), where

    roots, env, counts, _ = outcome(cli.headless("PLAIN", *own_server(name, command), *unasked))
    *woven, where = outcome(["plugloom", "run", "--with", "lab", *cli.headless("WOVEN", *unasked)])

    assert woven == [roots, env, ["1", "2", "3"]]
    if name == "claude":
        assert all(env.values()) and roots == [sandbox.project.as_uri()] and counts == ["1", "2", "3"]
    assert '"PATH"' in where and not re.search('"(ANTHROPIC_(API_KEY|AUTH_TOKEN)|OPENAI_API_KEY)"', where)


@pytest.mark.parametrize("name", ["claude", pytest.param("codex", marks=bulk), pytest.param("qwen", marks=bulk)])
def test_a_collection_of_skills(name, sandbox, model):
    """field fault: skill-links, skill-nested, skill-manual, skill-placeholder"""
    cli, shelf, dotfiles = sandbox.prepare(name), sandbox.root / "collection", sandbox.root / "dotfiles/tidy"
    sandbox.write(shelf / "SKILL.md", "---\nname: overview\ndescription: What is here\n---\nSee below.")
    sandbox.write(shelf / "skills/données/SKILL.md", "---\ndescription: French tables\n---\nLisez.")
    sandbox.write(
        shelf / "skills/数据分析/SKILL.md", "---\ndescription: Chinese tables\n---\nRun ${CLAUDE_SKILL_DIR}/make.sh"
    )
    ship = "---\ndescription: Pushes to production\ndisable-model-invocation: true\n---\nPush the button."
    sandbox.write(shelf / "skills/ship/SKILL.md", ship)
    (shelf / "skills/tidy").mkdir()
    for file, text in {"SKILL.md": "---\ndescription: Tidies up\n---\nSweep.", "more.md": "Dust too."}.items():
        (shelf / "skills/tidy" / file).symlink_to(sandbox.write(dotfiles / file, text))

    said = sandbox.plugloom("skills", "add", shelf)
    assert "Added overview, données, ship, tidy, 数据分析." in said and "write $ship" in said and "links" not in said

    def load(request):
        if name == "qwen":
            return call("skill", skill="数据分析")
        return call("mcp__plugloom__" + re.search(r"Chinese tables\n.*?call the tool (\S+)", request.text)[1])

    def read(request):
        return shell("cat " + re.search(r"Chinese tables\n.*?first read (\S+)\.", request.text)[1])

    model.on("LOAD", read if name == "codex" else load, "Done.")
    unasked = ["--allowedTools=mcp__plugloom"] if name == "claude" else cli.unasked
    launch = ["plugloom", "run", "--with", "données,ship,tidy,数据分析"]
    sandbox.run([*launch, *cli.headless("LOAD", *unasked)], check=True)
    last = json.dumps(model.turns[-1].body, ensure_ascii=False)
    assert "French tables" in last and "Tidies up" in last and "production" not in last and "the button" not in last
    assert f"Run {shelf}/skills/数据分析/make.sh" in model.turns[-1].results[-1]

    sandbox.run([*launch, *cli.headless("please $ship it", *unasked)], check=True)
    assert "Push the button." in model.turns[-1].text
