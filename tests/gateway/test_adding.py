"""`plugloom mcp add` and `import`, and where the secrets go."""

import json
import sys

import pytest

from plugloom.gateway.servers import importing, secrets
from plugloom.gateway.servers.spec import Server
from plugloom.model.errors import Refused
from plugloom.providers import keys
from tests.gateway.scenes import BARE
from tests.gateway.vault import FolderKeyring
from tests.rig import until

FOLDERS = "HOME CLAUDE_CONFIG_DIR CODEX_HOME QWEN_HOME COPILOT_HOME XDG_CONFIG_HOME"
CODEX = """
[mcp_servers.docs]
url = "https://docs.example/mcp"
bearer_token_env_var = "DOCS_TOKEN"
env_http_headers = { X-Team = "TEAM" }
[mcp_servers.files]
command = "npx"
args = ["files", 8080]
"""
OPENCODE = """{
  // mine
  "mcp": {
    "files": {"type": "local", "command": ["uvx", "files"], "environment": {"KEY": "{env:MY_KEY}"}, /* on */ },
    "off": {"enabled": false},
  },
}"""


def test_each_clis_own_spelling_is_read(tmp_path):
    project = tmp_path / "project"
    files = {
        ".claude.json": json.dumps(
            {
                "mcpServers": {"files": {"command": "npx", "args": ["files", "8080"]}},
                "projects": {
                    str(project): {"mcpServers": {"My DB": {"type": "sse", "url": "http://db.example/events"}}},
                    "/elsewhere": {"mcpServers": {"other": {"command": "x"}}},
                },
            }
        ),
        "config.toml": CODEX,
        "settings.json": '{"mcpServers": {"q": {"httpUrl": "http://q.example", "headers": {"A": "Bearer $Q_KEY"}}}}',
        "opencode/opencode.jsonc": OPENCODE,
        "mcp-config.json": '{"mcpServers":\n  oops}',
        "project/.mcp.json": '\ufeff{"mcpServers": {"ws": {"url": "ws://x"}, "bad": {"command": "x", "env": [1]}}}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    found, notes = importing.in_files(project, dict.fromkeys(FOLDERS.split(), str(tmp_path)))

    assert {one.name: one.server or one.problem for one in found} == {
        "files": Server(command=["npx", "files", "8080"]),
        "My-DB": Server(url="http://db.example/events", sse=True),
        "docs": Server(
            url="https://docs.example/mcp", headers={"X-Team": "${TEAM}", "Authorization": "Bearer ${DOCS_TOKEN}"}
        ),
        "q": Server(url="http://q.example", headers={"A": "Bearer ${Q_KEY}"}),
        "files-2": Server(command=["uvx", "files"], env={"KEY": "${MY_KEY}"}),
        "ws": "A URL starts with http:// or https://.",
        "bad": "One of its fields is of the wrong type.",
    }
    assert len(notes) == 1 and "mcp-config.json" in notes[0] and "line 2 column 3" in notes[0]
    assert all((tmp_path / name).read_text() == text for name, text in files.items())


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"a": {"command": "run", "args": ["http://x//y"]}}}',
        '"mcpServers": {"a": {"command": "run", "args": ["http://x//y"],},},',
        '"a": {"command": "run http://x//y"}',
        '```json\n{"a": {"command": "run http://x//y"}}\n```\n',
        '{"servers": {"a": {"type": "stdio", "command": "run", "args": ["http://x//y"]}}} // from VS Code',
    ],
)
def test_pasted_json(text):
    assert [(one.name, one.server) for one in importing.in_text(text)] == [
        ("a", Server(command=["run", "http://x//y"]))
    ]


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"mcpServers": {}}', '{"command": "x", "env": {"A": "b"}}', "[" * 9999]
)
def test_a_paste_with_no_server_is_refused(text):
    with pytest.raises(Refused, match=r"not JSON|names no server"):
        importing.in_text(text)


SECRETIVE = [
    Server(command=["run"], env={"API_TOKEN": "s3cret"}),
    Server(command=["run"], env={"DATABASE": "postgres://me:s3cret@db/x"}),
    Server(command=["run", "--api-key", "s3cret"]),
    Server(command=["run", "--token=s3cret"]),
    Server(command=["run", "--header", "Authorization: Bearer s3cret"]),
    Server(url="https://x.example/mcp?api_key=s3cret"),
    Server(url="https://x.example/mcp", headers={"X-Api-Key": "s3cret"}),
]


@pytest.mark.parametrize("server", SECRETIVE)
def test_a_secret_goes_to_the_keyring_or_nowhere(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEYRING_TEST_VAULT", str(tmp_path))
    monkeypatch.setattr(keys, "_backend", FolderKeyring)
    saved = Server.model_validate_json(secrets.seal("one", server).model_dump_json())
    assert "s3cret" not in saved.model_dump_json() + server.target
    assert secrets.unseal("one", saved, {})[0] == server

    monkeypatch.setattr(keys, "_backend", lambda: None)
    with pytest.raises(Refused, match=r"no open keyring .* \$\{VARIABLE\} ") as refusal:
        secrets.seal("one", server)
    assert "s3cret" not in str(refusal.value)


def test_without_a_keyring_variables_and_plain_values_do(monkeypatch):
    monkeypatch.setattr(keys, "_backend", lambda: None)
    saved = secrets.seal("one", Server(command=["run", "--token", "${T}"], env={"LEVEL": "debug", "KEY": "${K:-}"}))
    assert saved.variables == ["K", "T"]
    opened, _ = secrets.unseal("one", saved, {"T": "t"})
    assert (opened.command, opened.env) == (["run", "--token", "t"], {"LEVEL": "debug", "KEY": ""})
    header = Server(command=["run", "--header", "Authorization: Bearer ${T}"])
    assert secrets.seal("one", header).command == header.command


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "two__parts", "command": ["x"]}, "cannot name a card"),
        ({"name": "radar", "command": ["x"], "replace": True}, "already the name of a plugin"),
        ({"name": "x"}, "either a URL or a command"),
        ({"name": "x", "url": "ftp://x"}, "starts with http"),
        ({"name": "x", "command": "run 'unclosed"}, "never closed"),
        ({"name": "x", "url": "http://x.example", "headers": {"A": "b\r\nC: d"}}, "printable ASCII"),
    ],
)
def test_bad_input_is_refused(loom, fields, message):
    with pytest.raises(RuntimeError, match=message):
        loom("POST", "/mcp", **fields)


def test_a_damaged_file_is_reported_and_kept_and_the_cards_stay(loom):
    loom.add("survivor", BARE)
    file = loom.box.plugloom_home / "mcp.json"
    good = file.read_text()
    try:
        for text, message in (
            (good[:-5], r"mcp\.json cannot be read: .* line \d+"),
            ('{"version": 2}', "another version"),
        ):
            file.write_text(text)
            with pytest.raises(RuntimeError, match=message):
                loom.add("another", BARE)
            assert file.read_text() == text and loom.card("survivor")["kind"] == "mcp"
    finally:
        file.write_text(good)


def test_the_commands(loom, vault):
    box = loom.box
    box.plugloom("mcp", "add", "typed", "-e", "BARE_SECRET=hunter2", "--", *BARE)
    assert "hunter2" in (vault / "mcp-typed").read_text()
    assert "typed works. Tools: 6" in box.plugloom("mcp", "test", "typed")

    box.write(box.home / ".claude.json", {"mcpServers": {"theirs": {"command": sys.executable, "args": ["-c", "1/0"]}}})
    assert "theirs  from ~/.claude.json" in box.plugloom("mcp", "import") and loom.card("theirs") is None
    assert "Added theirs" in box.plugloom("mcp", "import", "theirs")
    failed = box.run(["plugloom", "mcp", "test", "theirs"])
    assert failed.returncode == 1 and "ZeroDivisionError" in failed.stderr

    assert "Added pasted" in box.plugloom("mcp", "import", "-", input='{"mcpServers": {"pasted": {"command": "x"}}}')
    assert {"typed", "theirs", "pasted"} <= {line.split()[0] for line in box.plugloom("mcp", "ls").splitlines()}
    box.plugloom("mcp", "rm", "typed")
    assert loom.card("typed") is None and not (vault / "mcp-typed").exists()


LIMITED = {
    ".codex/config.toml": """
[mcp_servers.a]
command = "a"
disabled_tools = ["wipe"]
tool_timeout_sec = 900
enabled = false
default_tools_approval_mode = "prompt"
tools.drop.approval_mode = "prompt"
""",
    "elsewhere/settings.json": {
        "mcpServers": {
            "b": {
                "url": "http://b.example/events",
                "timeout": 5000,
                "includeTools": ["read"],
                "trust": True,
                "oauth": {"clientId": "me", "scopes": ["read"], "redirectUri": "http://localhost:7/"},
            }
        },
        "mcp": {"excluded": ["b"]},
    },
    ".claude.json": {"mcpServers": {"c": {"command": "c"}}},
    ".claude/settings.json": {"permissions": {"deny": ["mcp__c__wipe", "mcp__cc__x"], "ask": ["mcp__c__drop"]}},
    ".config/opencode/opencode.json": {"mcp": {"d": {"type": "local", "command": ["d"]}}, "tools": {"d_wipe*": False}},
}


def test_an_import_keeps_the_limits_or_names_them(tmp_path):
    for name, content in LIMITED.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    found, _ = importing.in_files(tmp_path / "project", {"HOME": str(tmp_path), "QWEN_HOME": "~/elsewhere"})
    remote = Server(url="http://b.example/events", sse=True, timeout=5, tools=["read"], client_id="me", scopes=["read"])
    assert {one.name: (one.server, one.off, one.dropped) for one in found} == {
        "a": (
            Server(command=["a"], without_tools=["wipe"], timeout=900),
            True,
            [],
        ),
        "b": (remote, True, ["trust", "oauth.redirectUri"]),
        "c": (Server(command=["c"], without_tools=["wipe"]), False, []),
        "d": (Server(command=["d"], without_tools=["wipe*"]), False, []),
    }


def test_a_tool_that_its_source_switched_off_stays_off(loom, launch, tmp_path):
    """field fault: mcp-import-limits"""
    limited = f"command = {json.dumps(BARE[0])}\nargs = {json.dumps([*BARE[1:], '', 'wipe_all'])}\n"
    limited += 'disabled_tools = ["wipe_all"]\nrequired = true\n'
    config = f'[mcp_servers.db]\n{limited}[mcp_servers.resting]\ncommand = "x"\nenabled = false\n'
    (tmp_path / "config.toml").write_text(config)
    said = loom.box.plugloom("mcp", "import", "--all", env={"CODEX_HOME": str(tmp_path)})
    assert "do not carry over: required." in said and "Left out resting, which is switched off" in said
    agent = launch("--with", "db")
    assert "db__echo" in agent.tools() and "db__wipe_all" not in agent.tools()
    assert agent.call("db__wipe_all")["isError"] and loom.card("resting") is None


def test_an_edit_keeps_secrets_and_arrows(loom, launch):
    command = [*BARE, "", "given", "--api-key", "first-s3cret", "--token=second-s3cret"]
    loom.add("edited", command, env={"BARE_SECRET": "hunter2", "GONE": "soon"})
    agent = launch("--with", "edited")
    form = loom("GET", "/mcp/edited")
    assert "s3cret" not in str(form) and form["env"] == {"BARE_SECRET": "[masked]", "GONE": "[masked]"}

    form["command"] = form["command"].replace("given", "given added")
    loom("PUT", "/mcp/edited", **form | {"env": {"BARE_SECRET": "[masked]", "NEW": "value"}})
    until(lambda: "edited__added" in agent.tools())
    assert json.loads(agent.text("edited__given"))["argv"][-4:] == ["added", *command[-3:]]
    env = agent.where("edited")["env"]
    assert [env.get(name) for name in ("BARE_SECRET", "NEW", "GONE")] == ["hunter2", "value", None]


@pytest.mark.parametrize(
    ("method", "path", "body", "field"),
    [
        ("POST", "/mcp", {"name": "formed", "command": "x"}, "name"),
        ("POST", "/mcp", {"name": "  ", "command": "x"}, "name"),
        ("PUT", "/mcp/formed", {"command": "  "}, "command"),
        ("PUT", "/mcp/formed", {"command": "", "url": "example.com"}, "url"),
        ("PUT", "/mcp/formed", {"timeout": 0}, "timeout"),
        ("PUT", "/mcp/formed", {"env": {"RENAMED": "[masked]"}}, "env"),
        ("POST", "/mcp/formed/test", {"cwd": "/no/such/folder"}, "cwd"),
        ("POST", "/mcp/import", {"cwd": "/no/such/folder"}, "cwd"),
        ("POST", "/skills", {"source": " "}, "source"),
        ("POST", "/skills", {"source": "usr"}, "source"),
    ],
)
def test_a_refusal_names_its_field_and_no_flag(loom, method, path, body, field):
    loom.add("formed", ["x"], replace=True)
    with pytest.raises(RuntimeError) as refusal:
        loom(method, path, **body)
    assert refusal.value.args[1] == field and "--" not in refusal.value.args[0]
