"""Colours, all from the palette of 256, which is what most terminals claim over SSH."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

THEME = Theme(
    "plugloom", "#005f87", accent="#5fafd7", error="#af0000", background="#121212", surface="#1c1c1c", panel="#303030"
)
# What text means by black, red, green, yellow, blue, magenta, cyan and white.
_NAMED = ["#121212", "#ff8787", "#87d787", "#ffd75f", "#87afff", "#d7afff", "#87d7d7", "#e4e4e4"]
COLORS = TerminalTheme((18, 18, 18), (228, 228, 228), [Color.parse(code).rgb for code in _NAMED])
