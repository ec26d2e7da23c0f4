"""Views and text, as every surface gets them."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from plugloom import Button, Column, Plugin, Row, SubagentStarted, Table, Text, clean, one_line
from plugloom.model.drawing import MAX_LINES, Drawing, as_text, draw, share
from plugloom.testing import Harness


def shown(lines):
    return as_text(Drawing(lines), 0).splitlines()


def test_control_characters_never_reach_a_surface():
    nasty = "a\x1b[2Jb\x1b]0;title\x07c\r\x00\u202e\ud800d"
    view = Column(nasty, Row(Text(nasty + "\nx"), Button(nasty, print)), Table([nasty], [[nasty]]))
    assert as_text(draw(view, ""), 0).splitlines() == ["abcd", "abcd x[abcd]", "abcd", "abcd"]


def test_rows_go_to_the_first_band_first_and_a_cut_one_counts_all_that_it_leaves_out():
    note, radar = draw(Column("word " * 20, Row("keys")), ""), draw(Column(*map(Row, "abcdef"), limit=4), "")
    assert [len(lines) for lines in share([note, radar], 20, 80)] == [2, 5]
    assert shown(share([note, radar], 6, 80)[1]) == ["a", "b", "+4 more"]
    assert share([note, radar], 3, 80)[1] == []


def test_a_flood_is_cut():
    drawing = draw(Column(*["x" * 100_000] * 100_000), "")
    assert (len(drawing.lines), drawing.more, len(drawing.lines[0]["text"])) == (MAX_LINES, 100_000 - MAX_LINES, 2000)


def test_no_key_is_offered_that_a_permission_dialog_could_take():
    class Keys(Plugin):
        def band(self):
            return Row(*(Button(key, print, key=key) for key in "1ya"))

        pane = band

    agent = Harness(Keys)
    assert (agent.band(), agent.pane()) == ("1: 1[y][a]", "1: 1y: ya: a")
    agent.send(SubagentStarted(subagent="sub"))
    assert (agent.band(), agent.pane()) == ("[1][y][a]", "[1][y]a: a")


@given(st.text(), st.integers(1, 80))
def test_one_line_fits_its_width(text, width):
    line = one_line(text, width)
    assert cell_len(line) <= width and "\n" not in line and clean(line) == line
