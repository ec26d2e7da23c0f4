"""Draw a terminal's screen, so that a person can look at what a test saw."""

from contextlib import suppress
from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.ansi import AnsiDecoder
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI as THEME

SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 8
REGULAR = ("DejaVuSansMono.ttf", "Menlo.ttc", "DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "PingFang.ttc")
BOLD = ("DejaVuSansMono-Bold.ttf", *REGULAR)

Color = tuple[int, ...]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw(screen: str, columns: int, rows: int) -> Image.Image:
    """A picture of text with escape codes, one character a cell."""
    size = (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, tuple(THEME.background_color))
    pen, console = ImageDraw.Draw(image), Console()
    for row, line in enumerate(AnsiDecoder().decode(screen)):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, style, _ in line.render(console):
            style = style or Style()
            ink, paper = _colors(style)
            pen.rectangle((x, y, x + cell_len(text) * CELL_WIDTH, y + CELL_HEIGHT), paper)
            for character in text:
                pen.text((x, y + SIZE - 1), character, ink, _font(character, bool(style.bold)), anchor="ls")
                x += cell_len(character) * CELL_WIDTH
    return image


def _colors(style: Style) -> tuple[Color, Color]:
    ink: Color = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
    paper: Color = style.bgcolor.get_truecolor(THEME, foreground=False) if style.bgcolor else THEME.background_color
    if style.dim:
        ink = tuple((a + b) // 2 for a, b in zip(ink, paper, strict=True))
    return (paper, ink) if style.reverse else (ink, paper)


@cache
def _font(character: str, bold: bool) -> Font:
    """The first font that draws this character as something other than its "missing" box."""
    fonts = _installed(BOLD if bold else REGULAR)
    return next((f for f in fonts if bytes(f.getmask(character)) != bytes(f.getmask("\U0010ffff"))), fonts[0])


@cache
def _installed(names: tuple[str, ...]) -> list[Font]:
    fonts: list[Font] = []
    for name in names:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, SIZE))
    return fonts or [ImageFont.load_default(SIZE)]
