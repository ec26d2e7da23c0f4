"""Rules and tool names, where a table covers more than a conversation can."""

from pathlib import Path

import pytest

from plugloom import ToolCall
from plugloom.adapters.opencode.calls import NAMES, Calls
from plugloom.adapters.opencode.permissions import Rule, Rules


def rules(*more):
    usual = ["*|*|allow", "external_directory|*|ask", "bash|*|ask"]
    return Rules([Rule(*rule.split("|")) for rule in (*usual, *more)])


@pytest.mark.parametrize(
    ("command", "own", "refused"),
    [
        ("git push", [], False),
        ("git push", ["bash|git push *|deny"], True),
        ("git pushd", ["bash|git push *|deny"], False),
        ("git push", ["bash|git push *|ask"], True),
        ("git push", ["bash|git *|deny", "bash|git push|allow"], False),
        ("git status && git push -f", ["bash|git push *|deny"], True),
        ("echo $(git push)", ["bash|git push *|deny"], True),
        ("CI=1 git push", ["bash|CI=1 *|deny"], True),
        ("git diff > out.txt && ls", ["bash|* > out.txt|deny"], True),
        ("git diff 2>&1", ["bash|git *|deny", "bash|git diff|allow"], True),
        ("git diff 2>&1", ["bash|git push *|deny"], False),
        ("git status", ["bash|*|deny", "bash|git status*|allow"], True),
        ("git status", ["*|*|deny"], True),
        ("git status", ["edit|*|deny"], False),
        ("ls [a]", ["bash|ls [a]|deny"], True),
        ("git status 'open", [], True),
        ("cat /etc/hosts", [], False),
        ("cat src/a.py", ["external_directory|*|deny"], False),
        ("cat /etc/hosts", ["external_directory|*|deny"], True),
        ("cat ../secret", ["external_directory|/home/*|ask"], True),
        ("cat $HOME/secret", ["external_directory|*|deny"], True),
    ],
)
def test_no_rewrite_where_a_rule_could_refuse(command, own, refused):
    assert rules(*own).could_refuse(ToolCall("Bash", {"command": command})) is refused


def test_no_rewrite_of_another_tool_that_has_rules():
    write = NAMES.call("write", {"filePath": "a.py"}, "1", Path("/project"))
    assert not rules("bash|git *|deny").could_refuse(write)
    assert rules("edit|*.lock|deny").could_refuse(write)


def test_a_patch_names_each_file():
    update = "*** Update File: a.py\n*** Move to: b.py\n@@\n-old\n+new"
    patch = f"*** Begin Patch\n{update}\n*** Add File: /c.md\n+text\n*** End Patch"

    call = Calls(Path("/project")).neutral("apply_patch", {"patchText": patch}, "1")

    assert (call.tool, call.args["old_string"], call.args["new_string"]) == ("Edit", "old", "new")
    assert [str(path) for path in call.edits] == ["/project/a.py", "/project/b.py", "/c.md"]
    assert call.parts[-1].written == "text"


def test_an_mcp_tool_is_named_after_its_server():
    calls = Calls(Path("/"), ["my", "my.docs"])
    names = [calls.neutral(tool, {}, "1").tool for tool in ("my_docs_search", "my_tool", "own_tool")]
    assert names == ["mcp__my_docs__search", "mcp__my__tool", "own_tool"]


def test_a_rewrite_goes_back_under_the_clis_names():
    """field fault: rewrite-drops-fields. Only what changed is sent, and the bridge keeps the rest."""
    call = NAMES.call("edit", {"filePath": "a.py", "oldString": "a", "newString": "b"}, "1", Path("/project"))
    assert NAMES.changes(call, {**call.args, "new_string": "c"}) == {"newString": "c"}
