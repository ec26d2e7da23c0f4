import json

import pytest
from typer.testing import CliRunner

from plugloom import Refused
from plugloom.plugins.reminders import Reminders, files
from plugloom.plugins.reminders.cli import app
from tests.reminders.helpers import bash, edit, hookify, rule, text_of


def run(*args, lines=None):
    return CliRunner().invoke(app, list(map(str, args)), input=lines, catch_exceptions=False)


def test_check_reports_every_error_and_fails(project):
    (project / "bad.json").write_text(text_of(rule("A("), rule(target="x"), rule(colour=1)))
    result = run("check", project / "bad.json")
    assert result.exit_code == 1
    assert [line.split(": ")[1] for line in result.stdout.splitlines()] == [
        *("InvalidPattern", "InvalidTarget", "Warning"),
        "2 errors, 1 warning",
    ]


def test_check_finds_the_projects_files_and_passes_warnings(project):
    (project / ".plugloom/reminders.json").write_text(text_of(rule(colour=1)))
    (project / ".claude/hookify.a.local.md").write_text(hookify("pattern: x"))
    result = run("check")
    assert result.exit_code == 0
    assert "reminders.json: 1 rule, 1 warning\n" in result.stdout
    assert "hookify.a.local.md: 1 rule\n" in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_try_prints_a_list_for_each_line(project, encoding):
    (project / "r.json").write_text(text_of(rule("Edit(*.toml)", name="toml"), rule(output={"status": "error"})))
    calls = [edit("a.toml"), bash("ls"), edit("a.toml", status="error", result={"a": 1})]
    result = run("try", project / "r.json", lines=("\r".join(map(json.dumps, calls)) + "\r\n\r\n").encode(encoding))
    assert (result.exit_code, result.stdout) == (0, '["toml"]\n[]\n["toml", "rule-1-*"]\n')


def test_try_names_an_input_that_is_not_utf8(project):
    (project / "r.json").write_text(text_of(rule()))
    result = run("try", project / "r.json", lines=json.dumps(bash("ls")).encode("utf-16"))
    assert (result.exit_code, "not UTF-8" in result.stderr) == (1, True)


def test_try_takes_a_hookify_path_from_the_top_of_the_project(project):
    front = "event: file\nconditions:\n  - field: file_path\n    pattern: ^src/"
    (project / "h.md").write_text(hookify(front))
    calls = [edit(str(project / "src/x.py")), edit(str(project / "lib/src/x.py")), bash("echo x > src/x.py")]
    assert run("try", project / "h.md", lines="\n".join(map(json.dumps, calls))).stdout == '["guard"]\n[]\n["guard"]\n'


def test_try_names_bad_lines_and_goes_on(project):
    (project / "h.md").write_text(hookify("event: bash\npattern: ls"))
    lines = ["{oops", '{"tool": "Bash", "status": "failed"}', "{}", json.dumps(bash("ls")), json.dumps(bash("pwd"))]
    result = run("try", project / "h.md", "--why", lines="\n".join(lines))
    assert (result.exit_code, result.stdout) == (1, 'null\nnull\nnull\n["guard"]\n[]\n')
    assert "line 2: status: Input should be 'success', 'error' or 'pending'" in result.stderr
    assert "line 5: guard: argument command must match the regex 'ls'" in result.stderr


def test_add_makes_rules_that_work(project):
    assert run("add", "No.", "--runs", "git push", "--block", "--name", "push").exit_code == 0
    assert run("add", "Look.", "--status", "error", "--result", "Timeout", "--cooldown", "3").exit_code == 0
    assert run("add", "Hm.", "--prompt", "deploy", "--default").exit_code == 0
    calls = json.dumps(bash("git push", status="error", result="a timeout"))
    assert run("try", project / ".plugloom/reminders.json", lines=calls).stdout == '["push", "rule-1-*"]\n'
    assert run("try", files.default_file(), lines='{"prompt": "deploy"}').stdout == '["rule-0-prompt"]\n'
    before = (project / ".plugloom/reminders.json").read_text()
    for flags, said in [
        (["--tool", "A("], "InvalidPattern"),
        ([], "Say when"),
        (["--tool=A", "--name=push"], "already"),
    ]:
        result = run("add", "m", *flags)
        assert (result.exit_code, said in result.stderr) == (1, True)
    assert (project / ".plugloom/reminders.json").read_text() == before


def test_packs_are_listed_and_printed():
    assert [line.split()[0] for line in run("packs").stdout.splitlines()] == list(files.PACKS)
    assert json.loads(run("packs", "git").stdout)["rules"]


def test_the_editor_never_loses_an_edit_made_meanwhile(project):
    (path,) = [each["path"] for each in Reminders.list_files(str(project / "src")) if each["kind"] == "project"]
    first = Reminders.save_file(path, text_of(rule("A")), Reminders.read_file(path)["version"])
    (project / ".plugloom/reminders.json").write_text(text_of(rule("Theirs")))
    refused = Reminders.save_file(path, text_of(rule("Mine")), first["version"])
    assert (refused["saved"], refused["theirs"]["text"]) == (False, text_of(rule("Theirs")))
    assert Reminders.save_file(path, text_of(rule("Both")), refused["theirs"]["version"])["saved"]
    with pytest.raises(Refused, match="Line 1: InvalidPattern"):
        Reminders.save_file(path, text_of(rule("(")), Reminders.read_file(path)["version"])
    assert Reminders.read_file(path)["text"] == text_of(rule("Both"))


def test_saving_keeps_a_link_and_its_mode(project):
    real, link = project / "real.json", project / "link.json"
    real.write_text("{}")
    real.chmod(0o600)
    link.symlink_to(real)
    Reminders.save_file(str(link), text_of(), Reminders.read_file(str(link))["version"])
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, text_of(), 0o600)


def test_the_editor_validates_and_tries():
    report = Reminders.validate('{"rules": [\n{"tool": "A", "message": {"target": "x", "content": "m"}}]}')
    assert not report["ok"]
    assert [(p["kind"], p["line"], p["column"], p["end_column"]) for p in report["problems"]] == [
        ("InvalidTarget", 2, 37, 40)
    ]
    tried = Reminders.try_sample(text_of(rule("Bash"), rule("Edit")), bash("ls"))
    assert [(each["matches"], each["why_not"]) for each in tried] == [(True, ""), (False, "the tool must be Edit")]


def test_the_control_api_serves_the_editor(sandbox):
    body = {"text": text_of(rule("Bash")), "sample": bash("ls")}
    ask = f"import plugloom; print(plugloom.control('POST', '/v1/cards/reminders/actions/try_sample', {body}))"
    assert "'matches': True" in sandbox.run(["python", "-c", ask], check=True).stdout
