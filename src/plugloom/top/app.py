"""The screen: agents above, and below them the pages on the chosen one."""

from contextlib import suppress
from typing import ClassVar
from urllib.parse import quote

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane, Tabs

from plugloom.launch.client import HostError

from . import texts
from .changes import ChangesScreen
from .inbox import InboxScreen
from .keys import InOrder
from .orders import Orders
from .question import Question
from .remote import Origin, Remote
from .theme import COLORS, THEME
from .widgets import Page, Rows

PAGES = ("views", "arrows", "activity", "why", "totals")
KEYS = """\
↑ ↓ j k     choose an agent, a card or a button
1 to 5      go to a page; ← → turns them from the list of agents
enter, tab  go into the page; esc goes back to the agents
enter       press a button, or edit a card's options
space       switch an arrow on or off
i           open the inbox: all that waits for you
c           show what the agent changed on disk, and undo it
p, !        send the agent a prompt; interrupt its turn
w           go to the next agent that is waiting for you
e           show events too, in Activity
r           restart the agent on the same conversation
x           clear an ended agent
q           quit; agents and arrows carry on

● live  ◐ partly  ↻ needs restart  ◌ not connected
✗ failing  ⊘ unsupported"""


class Origins(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "screen.turn(-1)", show=False),
        Binding("right", "screen.turn(1)", show=False),
        Binding("enter", "screen.turn(0, True)", "Open"),
    ]


class Cards(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "screen.switch", "On/off"),
        Binding("enter,o", "screen.options", "Options"),
    ]


class BoardScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"page({page!r})", show=False) for number, page in enumerate(PAGES, 1)),
        Binding("escape", "back", "Agents"),
        Binding("i", "inbox", "Inbox"),
        Binding("c", "changes", "Changes"),
        Binding("p", "say", show=False),
        Binding("exclamation_mark", "interrupt", show=False),
        Binding("w", "waiting", show=False),
        Binding("e", "events", "Events"),
        Binding("r", "restart", "Restart"),
        Binding("x", "clear", "Clear"),
        Binding("s", "start", "Start the host"),
        Binding("question_mark", "keys", "Keys"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._remote = Remote(self)
        self._orders = Orders(self.app, self._remote)
        self._had_agents = False
        self._origins, self._cards, self._tabs = Origins(), Cards(), TabbedContent(id="pages")
        self._pages = {page: Page() for page in PAGES}
        self._heading = Static(id="heading")
        self._shown: str | None = None
        self._with_events = False
        self._in_footer: dict[str, bool] = {}
        self._read: object = None
        """What the page from the journal was last read for."""

    @property
    def _origin(self) -> Origin | None:
        """Read from the cursor each time, as keys can come faster than the page follows it."""
        if self._origins.chosen is None:
            return None
        return self._remote.origins().get(self._origins.chosen)

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._origins
        with self._tabs:
            for number, name in enumerate(PAGES, 1):
                with TabPane(f"{number} {name.title()}", id=name), Horizontal():
                    if name == "arrows":
                        yield self._cards
                    yield self._pages[name]
        yield Footer()

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False
        self.run_worker(self._remote.follow(self._changed))
        self.set_interval(1, self._read_journal)

    def on_resize(self) -> None:
        if self._origin:
            self._changed()

    def _changed(self) -> None:
        remote = self._remote
        if self._origin is None:  # it has gone, and the next key must not act on the one that takes its place
            self.set_focus(self._origins)
        self._heading.set_class(not remote.here, "away")
        self._heading.update(
            texts.heading(remote.board["agents"].values(), len(remote.board["inbox"]), here=remote.here)
        )
        self._origins.show(texts.origin_rows(remote.origins().values(), self.size.width, here=remote.here))
        if remote.board["agents"] and not self._had_agents and self._origins.has_focus:
            self._origins.highlighted = 0  # the first agent to come is what the person is waiting for
        self._had_agents = bool(remote.board["agents"])
        self._show_page()
        remote.changed.publish(None)

    @on(Rows.OptionHighlighted)
    @on(TabbedContent.TabActivated)
    def _show_page(self) -> None:
        if (origin := self._origin) is None:
            return
        board, here = self._remote.board, self._remote.here
        self._pages["views"].show(origin.key, texts.views_page(origin, board, here=here))
        self._pages["totals"].show(None, texts.totals_page(board))
        self._cards.show(texts.card_rows(origin, board["cards"], here=here))
        if card := self._cards.chosen:
            self._pages["arrows"].show((origin.key, card), texts.card_page(origin, card, board, here=here))
        if self._shown != origin.key:
            self._shown, self._read = origin.key, None
            for name in ("activity", "why"):
                self._pages[name].show(origin.key, [] if origin.agent else [texts.NO_PAST])
        self._read_journal()
        if (offered := self._offered()) != self._in_footer:  # it is costly to draw
            self._in_footer = offered
            self.refresh_bindings()

    def _read_journal(self) -> None:
        reading = any(worker.group == "journal" and not worker.is_finished for worker in self.workers)
        if self._tabs.active in ("activity", "why") and self._origin and self._origin.agent and not reading:
            self.run_worker(self._fill(self._tabs.active, self._origin), group="journal")

    async def _fill(self, page: str, origin: Origin) -> None:
        """The stream does not carry the journal. Its newest entry tells whether a page is worth reading again."""
        call, journal = self._remote.call, f"/v1/journal?agent={quote(origin.key)}"
        with suppress(HostError):  # the heading says when the host is away
            wanted = (page, self._with_events, await call("GET", f"{journal}&limit=1"))
            if wanted == self._read:
                return
            if page == "why":
                blocks = texts.why_page(await call("GET", f"{origin.path}/why?limit=10"))
            else:
                blocks = texts.activity_page(await call("GET", f"{journal}&effects={not self._with_events}"))
            if origin.key == self._origins.chosen:
                self._read = wanted
                self._pages[page].show(origin.key, blocks)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._offered().get(action, True)

    def _offered(self) -> dict[str, bool]:
        here, status = self._remote.here, self._origin and self._origin.agent and self._origin.agent["status"]
        return {
            "back": not self._origins.has_focus,
            "waiting": here and any(agent["status"] == "waiting" for agent in self._remote.board["agents"].values()),
            "events": self._tabs.active == "activity",
            "restart": here and bool(status) and status != "ended",
            "say": here and bool(status) and status != "ended",
            "interrupt": here and status in ("working", "waiting"),
            "changes": here and bool(status),
            "clear": here and status == "ended",
            "start": not here and self._origin is not None,
        }

    def action_page(self, page: str, enter: bool = True) -> None:
        self._tabs.active = page
        inside = self._cards if page == "arrows" else self._pages[page]
        self.set_focus(inside if enter else self._origins)

    def action_turn(self, by: int, enter: bool = False) -> None:
        self.action_page(PAGES[(PAGES.index(self._tabs.active) + by) % len(PAGES)], enter)

    def action_back(self) -> None:
        self._origins.focus()

    def action_inbox(self) -> None:
        self.app.push_screen(InboxScreen(self._remote, self._orders))

    def action_changes(self) -> None:
        if self._origin:
            self.app.push_screen(ChangesScreen(self._remote, self._origin))

    def action_say(self) -> None:
        if self._origin:
            self._orders.say(self._origin)

    def action_interrupt(self) -> None:
        if self._origin:
            self._orders.interrupt(self._origin)

    def action_waiting(self) -> None:
        agents = [origin.agent for origin in self._remote.origins().values()]
        waiting = [row for row, agent in enumerate(agents) if agent and agent["status"] == "waiting"]
        self._origins.highlighted = min(waiting, key=lambda row: row <= (self._origins.highlighted or 0))

    def action_events(self) -> None:
        self._with_events = not self._with_events
        self._read_journal()

    def action_keys(self) -> None:
        self.app.push_screen(Question("Keys", KEYS, {}))

    def action_switch(self) -> None:
        if self._origin and (card := self._cards.chosen):
            self._orders.switch(self._origin, card)

    def action_options(self) -> None:
        if self._origin and (card := self._cards.chosen):
            self._orders.edit(self._origin, card)

    def action_restart(self) -> None:
        if self._origin:
            self._orders.restart(self._origin)

    def action_clear(self) -> None:
        if self._origin:
            self._orders.clear(self._origin)

    def action_start(self) -> None:
        self._orders.start_host()

    def on_page_pressed(self, pressed: Page.Pressed) -> None:
        if self._origin:
            self._orders.press(self._origin, pressed.button)


class Top(InOrder):
    CSS_PATH = "top.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def get_default_screen(self) -> BoardScreen:
        return BoardScreen()

    def on_mount(self) -> None:
        self.animation_level = "none"  # it would only lag over SSH
        self.register_theme(THEME)
        self.theme, self.ansi_theme_dark = THEME.name, COLORS

    def on_app_blur(self, blur: events.AppBlur) -> None:
        """It mostly sits beside the pane that is typed in, and should look the same there."""
        blur.prevent_default()
