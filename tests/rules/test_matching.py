"""What a rule covers. test_differential.py holds this against the real CLIs."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plugloom import ToolCall
from tests.rules.person import READERS, bash, writing


def asking_before_a_push(person, cli):
    person.write("~/.claude/settings.json", {"permissions": {"ask": ["Bash(git push:*)"]}})
    person.write("~/.qwen/settings.json", {"permissions": {"ask": ["Bash(git push)"]}})
    person.write("~/.codex/rules/a.rules", 'prefix_rule(pattern=["git", ["push", "pull"]], decision="prompt")')
    policy = '[[rule]]\ntoolName="run_shell_command"\ncommandPrefix="git push"\ndecision="ask_user"'
    person.write("~/.gemini/policies/a.toml", policy)
    if cli == "opencode":
        return person.start_opencode("bash|git push *|ask")
    return person.start(cli, "--deny-tool='shell(git push)'" * (cli == "copilot"), VERB="push", TOOL="make")


PUSHES = [
    *("git push", "git -C . push", "git -c a=b --no-pager push -f", "git --git-dir .git push", "git -C 'a b' push"),
    *("ls && A=1 sudo /usr/bin/'git'  push", "echo $(git push -f)", "bash -c 'cd a; git -C .. push'", "git pu'sh'"),
    *(
        "V=push; git $V",
        "git $VERB",
        "git $(cat verb)",
        'git -C "$DIR" push',
        "$GIT push",
        "for v in push; do git $v; done",
    ),
    *("git status 'unclosed", "echo push | sed 's/^/git /' | sh", "ssh there git push"),
]
OTHERS = [
    *("git pushx; echo git push", "git status", "git stash push", "git -C . log push", "git commit -m 'git push'"),
    *('git -C "$DIR" status', "git checkout $BRANCH", '"$VENV/bin/python" a.py', "V=status; git $V", "make push"),
]


@pytest.mark.parametrize("cli", READERS)
def test_a_rule_on_a_command_sees_through_its_spellings(person, cli):
    rules = asking_before_a_push(person, cli)
    assert [one for one in PUSHES + OTHERS if rules.ruling(bash(one), person.project).objects] == PUSHES


def fetch(url):
    return ToolCall("WebFetch", {"url": url})


@pytest.mark.parametrize(
    ("rule", "call", "covers"),
    [
        ("Bash", bash("ls"), True),
        ("Bash(rm * -*r*)", bash("rm a && git status --short"), True),
        ("Bash(rm -rf:*)", bash("rm a -fr"), True),
        ("Bash(rm -rf:*)", bash("rm -f a"), False),
        ("Bash(docker compose down:*)", bash("docker -H h compose -f a.yml down"), True),
        ("Bash(npm publish:*)", ToolCall("Monitor", {"command": "npm -w a publish"}), True),
        ("Bash(git log)", bash("git log 2>&1"), True),
        ("Bash(ls [a])", bash("ls a"), False),
        ("Read(./.env)", bash("cat alias"), True),
        ("Read(./.env)", bash("cat .e*"), True),
        ("Read(./.env)", bash("for f in .env; do cat $f; done"), True),
        ("Read(./.env)", bash("for f in *.py; do cat $f; done"), False),
        ("Read(./.env)", bash("""python3 -c 'print(open(".env").read())'"""), True),
        ("Read(./.env)", bash("wc < .env"), True),
        ("Read(./.env)", bash("echo .env"), False),
        ("Read(/.env)", bash("cd src && git diff ../.env"), True),
        ("Read(./.env)", bash("cat env"), False),
        ("Read(./alias)", ToolCall("Read", {"file_path": ".env"}), True),
        ("Read(~/secret/**)", bash("cat ../secret/a/b"), True),
        ("Read(~/secret/**)", bash('cat "$HOME/secret/a"'), True),
        ("Read(*.{pem,key})", bash("cp a.key b"), True),
        ("Read(src)", ToolCall("Grep", {"path": "src/x"}), True),
        ("Edit(src/**)", bash("echo > src/a"), True),
        ("Edit(src/**)", bash("cat src/a; cp src/a b"), False),
        ("Edit(./guarded/**)", writing("door/new"), True),
        ("Edit(./guarded/**)", bash("cd door && touch new"), True),
        ("Edit(./guarded/**)", bash("D=door; sed -i s/a/b/ $D/f"), True),
        ("Edit(./guarded/**)", bash("dd if=a of=guarded/f"), True),
        ("Edit(./guarded/**)", writing("guarded/a\xa0b\nc"), True),
        ("Edit(./door/**)", writing("guarded/new"), True),
        ("Edit(**/*.lock)", writing("a/b.lock"), True),
        ("Edit(**/*.lock)", writing("a/b.py"), False),
        ("Edit(//etc/**)", writing("src/etc/a"), False),
        ("Edit(./guarded/**)", bash("""awk '{print > "guarded/f"}' a"""), True),
        ("Edit", bash("find . -iname a; grep -i a b"), False),
        ("Edit", bash("echo x > guarded/f"), True),
        ("Edit", bash("ls; npm test 2>/dev/null"), False),
        ("WebFetch(domain:*.example.test)", fetch("https://A.example.test/x"), True),
        ("WebFetch(domain:example.test)", fetch("https://other.test/example.test"), False),
        ("WebFetch(domain:example.test)", bash("curl -s https://me@example.test:8443/a"), True),
        ("mcp__db", ToolCall("mcp__db__drop"), True),
        ("mcp__db__*", ToolCall("mcp__dbx__drop"), False),
        ("Agent(Explore)", ToolCall("Agent", {"subagent_type": "Explore"}), True),
        ("Task(Plan)", ToolCall("Agent", {"subagent_type": "Explore"}), False),
    ],
)
@pytest.mark.parametrize("cli", ["claude", "qwen"])
def test_rules_in_claudes_form(person, cli, rule, call, covers):
    person.write(f".{cli}/settings.json", {"permissions": {"ask": [rule]}})
    ruling = person.start(cli).ruling(call, person.project)
    assert (ruling.objects, rule in ruling.cause) == (covers, covers)


def test_claude_takes_a_command_exactly_and_knows_parameters(person):
    person.write("~/.claude/settings.json", {"permissions": {"ask": ["Bash(git log)", "Bash(run_in_background:true)"]}})
    calls = [bash("git log -1"), bash("ls", run_in_background=True)]
    assert [person.start("claude").ruling(call, person.project).says for call in calls] == ["nothing", "ask"]


def test_qwen_asks_after_a_cd_that_it_cannot_follow(person):
    person.write(".qwen/settings.json", {"permissions": {"ask": ["Edit(./guarded/**)"]}})
    lines = ("cd $(mktemp -d) && touch a", "cd $(mktemp -d) && make", "cd src && touch a")
    assert [person.start("qwen").ruling(bash(one), person.project).objects for one in lines] == [True, False, False]


def test_qwen_fills_in_variables(person):
    person.write("~/.qwen/settings.json", {"permissions": {"ask": ["Read(/$VAULT/**)"]}})

    def says(path, **env):
        return person.start("qwen", **env).ruling(ToolCall("Read", {"file_path": path}), person.project).says

    assert says("/srv/vault/a", VAULT="/srv/vault") == "ask"
    assert says("/srv/other/a", VAULT="/srv/vault") == "nothing"
    assert says("/srv/other/a") == "unsure"


@pytest.mark.parametrize(
    ("args", "call", "covered"),
    [
        ("--deny-tool 'shell(rm)' 'shell(git push)'", bash("cd a; git push"), True),
        ("--deny-tool='shell(rm),shell(git:*)'", bash("git log"), True),
        ("--deny-tool=shell", bash("ls"), True),
        ("--deny-tool=write", writing("/a/b"), True),
        ("--deny-tool=write", bash("ls > out"), True),
        ("--deny-tool=write", bash("ls"), False),
        ("--deny-tool='write(.env)'", writing("/a/.env"), True),
        ("--deny-tool='write(/a/b)'", writing("/a/b"), True),
        ("--deny-tool='write(AGENTS.md)'", writing("CLAUDE.md"), True),
        ("--deny-tool='db(drop)'", ToolCall("db-drop"), True),
        ("--deny-tool='db(drop)'", ToolCall("db-query"), False),
        ("--deny-tool=db", ToolCall("db-query"), True),
        ("--deny-tool='plugloom(db__drop)'", ToolCall("mcp__db__drop", raw={"tool": "plugloom-db__drop"}), True),
        ("--deny-url=https://*.example.com/a", bash("curl www.example.com"), True),
        ("--deny-url=example.com", fetch("https://example.org"), False),
    ],
)
def test_copilots_flags(person, args, call, covered):
    assert person.start("copilot", args).ruling(call, person.project).objects == covered


def test_codexs_approval_modes(person):
    person.write("~/.codex/config.toml", '[mcp_servers.my-db.tools.wipe]\napproval_mode = "prompt"')
    rules = person.start("codex", "-c mcp_servers.mail.default_tools_approval_mode=prompt")
    tools = ("mcp__my_db__wipe", "mcp__my_db__count", "mcp__mail__send")
    assert [rules.ruling(ToolCall(tool), person.project).says for tool in tools] == ["ask", "nothing", "ask"]


def test_opencodes_exceptions_and_named_tools(person):
    rules = person.start_opencode("read|*.env*|ask", "read|*.env.example|allow", "db_wipe|*|ask", "webfetch|*|ask")
    commands = ("cat alias", "cat .env.example")
    assert [rules.ruling(bash(one), person.project).objects for one in commands] == [True, False]
    assert [rules.stands_against("", name, ["*"]) for name in ("db_wipe", "webfetch", "bash")] == [True, False, False]
    assert rules.ruling(ToolCall("Bash", {"command": "ls"}, id="untold"), person.project).says == "unsure"


@pytest.mark.parametrize(
    ("command", "own", "refused"),
    [
        ("git push", [], False),
        ("git push", ["bash|git push *|deny"], True),
        ("git pushd", ["bash|git push *|deny"], False),
        ("git push", ["bash|git *|deny", "bash|git push|allow"], False),
        ("CI=1 git push", ["bash|CI=1 *|deny"], True),
        ("git diff > out.txt && ls", ["bash|* > out.txt|deny"], True),
        ("git diff 2>&1", ["bash|git *|deny", "bash|git diff|allow"], True),
        ("git diff 2>&1", ["bash|git push *|deny"], False),
        ("git status", ["bash|*|deny", "bash|git status*|allow"], True),
        ("git status", ["*|*|deny"], True),
        ("git status", ["edit|*|deny"], False),
        ("ls [a]", ["bash|ls [a]|deny"], True),
        ("cat /etc/hosts", [], False),
        ("cat src/a.py", ["external_directory|*|deny"], False),
        ("cat /etc/hosts", ["external_directory|*|deny"], True),
        ("cat ../secret", ["external_directory|/home/*|ask"], True),
        ("cat $HOME/secret", ["external_directory|*|deny"], True),
    ],
)
def test_no_rewrite_in_opencode_where_a_rule_could_refuse(person, command, own, refused):
    assert person.start_opencode(*own).rewrite_ruling(bash(command), bash(command), person.project).objects is refused


def test_no_rewrite_in_opencode_of_another_tool_that_has_rules(person):
    call = writing("a.py")
    assert not person.start_opencode("bash|git *|deny").rewrite_ruling(call, call, person.project).objects
    assert person.start_opencode("edit|*.lock|deny").rewrite_ruling(call, call, person.project).objects


SKILL = "---\nname: a\ndisallowed-tools:\n  - Edit\n  - Bash(git status:*)\ndescription: (b)\n---\n"
SANDBOX = {"sandbox": {"enabled": True, "excludedCommands": ["git"]}}


@pytest.mark.parametrize(
    ("cli", "args", "files"),
    [
        ("claude", "--disallowedTools 'Bash(rtk:*)'", {}),
        ("claude", "", {".claude/skills/a/SKILL.md": SKILL}),
        ("claude", "", {".claude/skills/a/SKILL.md": f"\n{SKILL}"}),
        ("claude", "", {".claude/skills/a/SKILL.md": SKILL.removesuffix("\n") + "Hush."}),
        ("claude", "", {"~/.claude/commands/b/a.md": "---\ndisallowed-tools: ['Bash(git *)']\n---"}),
        ("claude", "", {"~/.claude/settings.json": SANDBOX}),
        ("codex", "", {".codex/rules/a.rules": 'prefix_rule(["git", "status"])'}),
        ("gemini", "--allowed-tools='run_shell_command(git)'", {}),
    ],
)
def test_what_stops_a_rewrite_and_no_approval(person, cli, args, files):
    both = bash("git status"), bash("A=1 /bin/rtk git status"), person.project
    assert not person.start(cli).rewrite_ruling(*both).objects
    for name, content in files.items():
        person.write(name, content)
    rules = person.start(cli, args)
    assert rules.rewrite_ruling(*both).objects
    assert not rules.ruling(both[0], person.project).objects


PIECES = [*"()*[]{},$\\/~:.'\0 -", "Bash", "Read", "Edit", "cat ", "cp ", "cd ", "\ud800"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text()).map("".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.sampled_from(["Bash", "Read", "Edit", "WebFetch"]), TEXT, TEXT)
def test_no_rule_and_no_input_raises_and_a_refusal_beats_any_allow(person, tool, specifier, text):
    person.write("~/.claude/settings.json", {"permissions": {"allow": ["Bash"], "deny": [f"{tool}({specifier})"]}})
    rules, at = person.start("claude"), person.project
    for call in (bash(text), ToolCall(tool, {"file_path": text, "url": text})):
        assert not (rules.ruling(call, at).objects and rules.verdict(call, at, at, "default")[0] == "allow")


@pytest.mark.parametrize(("ruled", "written"), [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")])
def test_both_spellings_of_an_accent_are_one_path(person, ruled, written):
    person.write(".claude/settings.json", {"permissions": {"deny": [f"Edit(./{ruled}/**)"]}})
    assert person.start("claude").ruling(writing(person.project / written / "f"), person.project).says == "deny"


def test_a_misspelt_decision_is_not_taken_for_an_allow(person):
    person.write("~/.gemini/policies/a.toml", '[[rule]]\ncommandPrefix="git push"\ndecision="Deny"')
    rules = person.start("gemini")
    assert [rules.ruling(bash(one), person.project).says for one in ("git push", "ls")] == ["unsure", "nothing"]


def test_a_file_is_found_behind_a_short_option_or_a_search(person):
    person.write(".claude/settings.json", {"permissions": {"ask": ["Edit(./guarded/**)"]}})
    left = [
        *("curl -oguarded/f example.com", "sort -oguarded/f a", "tar -xf a -Cguarded", "find . -name f -delete"),
        *("find . -name settings.json -exec rm {} +", "echo > .factory/settings.json", "echo > .claude/agents/a.md"),
    ]
    approved = ["sort -osrc/f a", "find . -name settings.json", "find . -name '*.pyc' -delete", "gcc -O2 a.c"]
    rules = person.start("claude")
    assert [one for one in left + approved if rules.ruling(bash(one), person.project).objects] == left
