import re
import sys

from rich.console import Console
from rich.text import Text

from plugloom.testing.model import Held, call, error, shell
from tests.radar.dialogs import try_keys_on_the_dialog
from tests.rig import until

AGENTS = "from plugloom import control; print(control('GET', '/v1/agents'))"


def start(description, prompt):
    return call("Agent", description=description, prompt=prompt, subagent_type="general-purpose")


def wait_focus(screen):
    """Without the focus, a pane's border is dim."""

    def has_focus(_):
        shown = Text.from_ansi(screen.screen(colors=True))
        corner = shown.plain.find("\n╭") + 1
        return corner and not shown.get_style_at_offset(Console(), corner).dim

    screen.wait(has_focus)


def test_band_pane_keys_and_toasts(model, sandbox, terminal):
    cli = sandbox.prepare("claude", {"permissions": {"allow": ["Bash(echo *)"]}})
    scanned, broken, risky = Held("Scanned."), Held(error("boom")), Held(shell("touch approved"))
    model.on("GO", [start("scan src", "SCAN"), start("检查登录模块" * 5, "BREAK"), start("asker", "ASK")], "Started.")
    model.on("SCAN", shell("echo first"), call("Read", file_path=str(sandbox.project / "README.md")), scanned)
    model.on("BREAK", broken)
    model.on("ASK", risky, Held())
    screen = terminal(["plugloom", "claude"], size=(80, 44))
    screen.wait(cli.ready)
    screen.submit("GO")

    row = re.compile(r"^● scan src (\d+)s · 2 tools · reading project/README.md · 240 tokens", re.MULTILINE)
    first = row.search(screen.wait(row))[1]
    screen.wait(lambda shown: (found := row.search(shown)) and found[1] != first)
    screen.wait(re.compile(r"^● 检查登录模块\w+… \d+s · 0 tools", re.MULTILINE))

    screen.submit("/radar")
    listed = screen.wait("Agent Radar  3 running · 0 finished")
    wait_focus(screen)
    screen.press(re.search(r"(\w): scan src", listed)[1])
    screen.wait("assistant: [running echo first]")
    screen.press("r")
    offered = re.findall(r"● (\w): ", screen.wait("Agent Radar"))
    assert len(offered) == 3

    # A dialog takes the focused pane's place. None of the pane's keys may answer it.
    risky.release()
    until(lambda: "waiting for permission" in sandbox.run([sys.executable, "-c", AGENTS], check=True).stdout)
    try_keys_on_the_dialog(screen, {*offered, *"abcdefghimrx"})
    screen.wait("Agent Radar")

    broken.release()
    screen.wait(re.compile(r"✗ \w: 检查.* failed: API Error: 400"))
    screen.wait(re.compile(r"✗ 检查\w+… failed \(\d+s"))  # or the two toasts may merge, and wrap anywhere
    scanned.release()
    screen.wait(re.compile(r"✓ scan src done \(\d+s · 2 tools\)"))
    screen.submit("/radar")  # the dialog took its focus
    wait_focus(screen)
    screen.press("x")
    screen.wait("0 finished")
