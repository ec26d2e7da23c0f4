"""`plugloom uninstall`, on what the real commands have left."""

import os
import re
import sys
from subprocess import PIPE

import pytest

from tests.rig import ROOT, until

NO_KEYRING = "keyring.backends.fail.Keyring"
PLUGIN = "from plugloom import Plugin\n\n\nclass Mine(Plugin):\n    def connected(self):\n        self.data_dir\n"
SAVE_SECRETS = """
import asyncio, sys
from plugloom.gateway.servers import oauth, spec
from plugloom.providers import manage
asyncio.run(manage.add("lab", sys.argv[1], key="sk-dummy"))
asyncio.run(oauth.account("docs", spec.Server(url=sys.argv[1])).delete_tokens())
"""


@pytest.fixture
def vault(sandbox, tmp_path):
    sandbox.env |= {
        "PYTHON_KEYRING_BACKEND": "vault.FolderKeyring",
        "PYTHONPATH": str(ROOT / "tests/gateway"),
        "KEYRING_TEST_VAULT": str(tmp_path),
    }
    return tmp_path


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def test_it_lists_asks_and_then_leaves_only_what_the_person_wrote(sandbox, model, terminal, vault):
    del sandbox.env["PLUGLOOM_HOME"]
    bashrc = sandbox.write(sandbox.home / ".bashrc", "export EDITOR=vi\n")
    sandbox.write(sandbox.home / ".config/plugloom/plugins/mine.py", PLUGIN)
    sandbox.write("SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nTidy up.\n")
    sandbox.run(["sh", "-c", "git add . && git commit -qm Skill"], check=True)
    sandbox.plugloom("run", "--with", "mine", "true")
    sandbox.plugloom("skills", "add", sandbox.project.as_uri())
    sandbox.plugloom("mcp", "add", "docs", "--env", "DOCS_TOKEN=dummy", "--", "true")
    sandbox.run([sys.executable, "-c", SAVE_SECRETS, model.url], check=True)
    sandbox.run(["bash", "-c", "plugloom --install-completion && true"], check=True)
    assert "plugloom" in bashrc.read_text() and len(contents(vault)) == 3

    listed = sandbox.plugloom("uninstall", "--dry-run")
    for expected in ("the host, process", "board.db", "“mcp/docs”", "“provider lab", "~/.bashrc", "mine.py (yours)"):
        assert expected in listed
    unasked = sandbox.run(["plugloom", "uninstall"])
    assert unasked.returncode == 1 and "give --yes" in unasked.stderr
    assert len(contents(vault)) == 3 and (sandbox.home / ".local/state/plugloom/board.db").exists()

    screen = terminal(["plugloom", "uninstall"], size=(80, 50))
    screen.wait("Remove it? [y/N]")
    screen.submit("y")
    assert screen.wait_exit() == 0
    assert contents(sandbox.home / ".config/plugloom") == {"plugins", "plugins/mine.py"}
    assert not contents(vault) and not contents(sandbox.home / ".local/state")
    assert bashrc.read_text().strip() == "export EDITOR=vi"

    sandbox.plugloom("uninstall", "--yes", "--everything")
    assert not [name for name in contents(sandbox.home) if "plugloom" in name]
    host = int(re.search(r"the host, process (\d+)", listed)[1])
    until(lambda: host not in sandbox.processes.alive())


def test_a_folder_that_is_only_pointed_at_keeps_all_else(sandbox):
    home = sandbox.plugloom_home = sandbox.root / ("long" * 30)
    sandbox.env["PLUGLOOM_HOME"] = str(home)
    for name in ("notes.md", "data/sales/q1.csv", "run/app.pid", "skills/frontend/SKILL.md", "versions/v1", "mcp.json"):
        sandbox.write(home / name, "{}")
    sandbox.write(sandbox.root / "dotfiles/mine.py", PLUGIN)
    (home / "plugins").symlink_to(sandbox.root / "dotfiles")
    sandbox.run(["git", "worktree", "add", "-q", home / "data/radar/tree"], check=True)
    before = contents(home)
    sandbox.plugloom("run", "--with", "mine", "true")
    assert (home / "data/mine").is_dir()

    said = sandbox.plugloom("uninstall", "--yes", "--everything")

    assert contents(home) == before and (sandbox.root / "dotfiles/mine.py").exists()
    assert "tree (a git worktree)" in said and "plugins (a link)" in said and "mcp.json (not as plugloom" in said
    (socket,) = [line.strip() for line in said.splitlines() if line.endswith("host.sock")]
    assert not os.path.exists(os.path.dirname(socket))


def test_a_second_home_leaves_what_the_usual_one_needs(sandbox, vault):
    second = sandbox.env.pop("PLUGLOOM_HOME")
    sandbox.plugloom("mcp", "add", "docs", "--env", "DOCS_TOKEN=dummy", "--", "true")
    sandbox.run(["bash", "-c", "plugloom --install-completion && true"], check=True)
    usual = contents(vault)
    sandbox.env["PLUGLOOM_HOME"] = second
    for name in ("docs", "wiki"):
        sandbox.plugloom("mcp", "add", name, "--env", "DOCS_TOKEN=dummy", "--", "true")

    assert "“mcp/docs” (in use without PLUGLOOM_HOME too)" in sandbox.plugloom("uninstall", "--yes")
    assert contents(vault) == usual and not contents(sandbox.plugloom_home)
    assert (sandbox.home / ".bash_completions/plugloom.sh").exists()


def test_it_waits_for_running_agents_and_names_a_key_that_it_cannot_reach(sandbox, vault):
    sandbox.plugloom("mcp", "add", "docs", "--env", "DOCS_TOKEN=dummy", "--", "true")
    agent = sandbox.start(["plugloom", "run", "sh", "-c", "echo up; cat"], stdin=PIPE)
    assert agent.stdout.readline() == "up\n"

    refused = sandbox.run(["plugloom", "uninstall", "--yes"])
    assert refused.returncode == 1 and f"sh in {sandbox.project}, process" in refused.stdout
    assert (sandbox.plugloom_home / "board.db").exists() and contents(vault)

    agent.communicate()
    done = sandbox.run(["plugloom", "uninstall", "--yes"], env={"PYTHON_KEYRING_BACKEND": NO_KEYRING})
    assert done.returncode == 1 and "Delete “mcp/docs” of the service plugloom" in done.stderr
    assert contents(sandbox.plugloom_home) == set()
