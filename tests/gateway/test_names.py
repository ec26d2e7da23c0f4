"""Tool names: within every CLI's limits on the way out, and `mcp__<card>__<tool>` on the way back."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugloom.adapters.common.gateway_names import listed_name, plain_call
from plugloom.adapters.common.tools import ToolNames
from plugloom.model.events import ToolCall

cards = st.from_regex(r"[a-z0-9]{1,30}([_-][a-z0-9]{1,15}){0,2}", fullmatch=True)
tools = st.text(min_size=1) | st.text("ab_.", min_size=1, max_size=80)


@given(st.sets(st.tuples(cards, tools), min_size=2, max_size=6))
def test_names_fit_differ_and_lead_back(owned):
    listed = {listed_name(card, tool): f"mcp__{card}__{tool}" for card, tool in owned}
    assert len(listed) == len(owned)
    for name, plain in listed.items():
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,63}", f"mcp__plugloom__{name}")
        assert plain_call(ToolCall(f"mcp__plugloom__{name}")).tool == plain


def test_a_shortened_name_is_the_same_in_every_release():
    assert listed_name("docs", "search.all") == "docs__search_all_870781af"


@pytest.mark.parametrize("prefix", ["mcp__plugloom__", "mcp_plugloom_", "plugloom_", "plugloom-"])
def test_each_clis_spelling(prefix):
    call = plain_call(ToolCall(f"{prefix}my_db__run__sql", {"sql": "x"}, "id"))
    assert (call.tool, call.args, call.id) == ("mcp__my_db__run__sql", {"sql": "x"}, "id")


def test_the_pair_is_unwrapped_and_a_rewrite_wrapped_again():
    call = ToolCall("mcp__plugloom__call_tool", {"tool": "db__run", "arguments": {"sql": "x"}})
    assert (plain_call(call).tool, plain_call(call).args) == ("mcp__db__run", {"sql": "x"})
    as_called = ToolNames({}).whole_input
    assert as_called(plain_call(call), {"sql": "y"}) == {"tool": "db__run", "arguments": {"sql": "y"}}
    assert as_called(plain_call(ToolCall("plugloom_db__run", {"sql": "x"})), {"sql": "y"}) == {"sql": "y"}


@pytest.mark.parametrize("tool", ["Bash", "mcp__github__search", "mcp__plugloom-dev__search", "plugloom_status"])
def test_other_tools_are_left_alone(tool):
    call = ToolCall(tool)
    assert plain_call(call) is call
