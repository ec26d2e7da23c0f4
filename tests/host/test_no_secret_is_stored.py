"""Nothing under plugloom's folders holds a secret that an agent has handled."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from plugloom.testing.model import Held, shell, subagent
from tests.rig import until
from tests.rig.puppets import Puppet, control

MARK = "Zq7x"
"""It starts each secret, so that a piece that was cut off is found too."""
SECRET = MARK + "8Kd2" * 9
TOKEN = f"ghp_{SECRET[:36]}"


def leaks(sandbox):
    found = {}
    for file in sandbox.plugloom_home.rglob("*"):
        if file.is_file() and (at := (content := file.read_bytes()).find(MARK.encode())) >= 0:
            found[file.name] = content[max(at - 80, 0) : at + 10]
    return found


def test_a_real_session_leaves_no_secret(sandbox, model):
    cli = sandbox.prepare("claude")
    commands = [
        f"SECRET_KEY_BASE={SECRET} API_KEY_PROD={SECRET} git status",
        f"echo aws_secret_access_key {SECRET}",
        f"echo {json.dumps(json.dumps({'password': SECRET}))}",
        f"echo {'x' * 250} postgres://app:{SECRET}@db/shop {'y' * 2000}",
        f"git log --grep {TOKEN}",
        f"git commit --allow-empty --no-verify -m {TOKEN}",
    ]
    model.on("SUBTASK", shell(f"ls {TOKEN}"), f"It was {TOKEN}.")
    helper = subagent(f"SUBTASK with {TOKEN}", f"Use {TOKEN}")
    model.on("DEPLOY", *map(shell, commands), helper, last := Held(f"Shall I keep {TOKEN}?"))
    model.default = f"Shall I keep {TOKEN}?"
    cards = "--with=dangerous,observer,reminders,tokensaver"
    argv = ["plugloom", "run", cards, *cli.headless(f"DEPLOY with {TOKEN}", *cli.unasked)]

    agent = sandbox.start(argv, env={"DATABASE_URL": f"postgres://app:{SECRET}@db/shop"})
    last.wait()
    assert "[masked]" in sandbox.plugloom("log", "--json")
    while_running = leaks(sandbox)
    last.release()
    agent.communicate()
    sandbox.plugloom("stop")

    assert (while_running, leaks(sandbox)) == ({}, {})


def test_nor_is_one_stored_while_its_call_or_dialog_is_open(sandbox):
    commands = [
        f"gh secret set DEPLOY --body {TOKEN}",
        f"mysql -p{SECRET} shop",
        f"sed -i s/old/{TOKEN}/ .env",
        f"echo {TOKEN} | tee -a .env >copy",
        f"curl -o release.zip -u me:{TOKEN} localhost/release.zip",
        f"./deploy --token {TOKEN} &",
    ]
    with control(sandbox) as api:
        agent = Puppet(sandbox, api, "one")
        for card in ("observer", "reminders", "tokensaver", "mask"):
            sandbox.plugloom("on", card, "one")
        agent.prompt("Deploy it")
        for number, command in enumerate(commands):
            agent.send("tool_called", tool="Bash", input={"command": command}, id=str(number))
            sandbox.write(f"{number}.txt", "a change, which is stored with the calls that were open")
            agent.ask(str(number), command=command)
            assert leaks(sandbox) == {}


def test_what_the_first_release_stored_is_masked_again(sandbox):
    (state := sandbox.plugloom_home).mkdir(exist_ok=True)
    with closing(sqlite3.connect(state / "journal.db")) as journal:
        journal.executescript(Path(__file__).with_name("stored").joinpath("journal-1.sql").read_text())
        row = f"Bash API_KEY_PROD={SECRET} ./deploy", json.dumps({"on": f"SECRET_KEY_BASE={SECRET} rails"}).encode()
        insert = "INSERT INTO journal VALUES (NULL, 4e9, 'a', 'a', 'dangerous', 'approve', ?, NULL, NULL, ?)"
        with journal:
            journal.executemany(insert, [row] * 250)
    assert leaks(sandbox)

    sandbox.plugloom("ls")
    until(lambda: not leaks(sandbox), 30, lambda: str(leaks(sandbox)))
    assert "API_KEY_PROD=[masked] ./deploy" in sandbox.plugloom("log", "--json")
