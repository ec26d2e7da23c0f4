"""Tool names, where a table covers more than a conversation can."""

from pathlib import Path

from plugloom.adapters.opencode.calls import TOOLS, Calls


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
    call = TOOLS.call("edit", {"filePath": "a.py", "oldString": "a", "newString": "b"}, "1", Path("/project"))
    assert TOOLS.changes(call, {**call.args, "new_string": "c"}) == {"newString": "c"}
