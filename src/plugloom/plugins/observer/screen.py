"""The observer's band and pane."""

from collections.abc import Callable
from functools import partial

from plugloom import Button, Capability, Column, Plugin, Row, Text, View

from .asking.spending import Spending
from .desk import Desk, FollowUp
from .note import Note

_LIST = "plugloom observer notes"
_RECEIPTS = {
    "known": "✓ Its topic will not be raised again.",
    "dismissed": "✓ Dismissed.",
    "told": "✓ Sent to the agent.",
}

# A label, its digit in the band, its letter in the pane, and what it does. No letter means anything to a dialog.
Choice = tuple[str, str, str, Callable[[], None]]


class Screen:
    def __init__(self, plugin: Plugin, desk: Desk) -> None:
        self._plugin, self._desk = plugin, desk
        self._chosen: Note | None = None

    @property
    def _has_buttons(self) -> bool:
        return self._plugin.agent.can(Capability.DRAW, fully=True)

    def announce(self, note: Note) -> None:
        """Where the band cannot show a new note, a toast does. A band of mere text may wait for the turn's end."""
        plugin, self._chosen = self._plugin, None
        if not plugin.fits(self._offer(note)) or (plugin.agent.in_turn and not self._has_buttons):
            plugin.agent.toast(f"✦ {note.tag}: {note.text} (more: {'/observer' if self._has_buttons else _LIST})")

    def open(self) -> None:
        """The pane takes over a follow-up from the band."""
        desk = self._desk
        self._chosen = desk.following
        desk.follow_up_in_band = False
        self._plugin.open_pane()

    def band(self) -> View | None:
        desk = self._desk
        if note := desk.following:
            if self._plugin.fits(whole := self._explained(note)) or not self._has_buttons:
                return whole
            return Column(_headline(note), Text("The explanation is in /observer.", dim=True))
        if (note := desk.showing) is None:
            return None
        # In a small terminal the hint gives way, and then the end of the line. The buttons stay.
        keys = self._keys(note, self._first_choices(note))
        forms = [self._offer(note), Column(_headline(note), keys), Column(Row(_headline(note)), keys)]
        return next(filter(self._plugin.fits, forms), forms[0])

    def pane(self, spent: Spending) -> View:
        desk = self._desk
        account = Text(_summary(spent), dim=True)
        if not desk.notes:
            return Column("No notes. Most work needs none.", account)
        note = self._chosen or desk.following or desk.showing or desk.notes[-1]
        place = desk.notes.index(note)
        choices = self._first_choices(note)
        if note.answer:
            choices += self._further_choices(note)
        for label, key, other in (("Older", "o", place - 1), ("Newer", "w", place + 1)):
            if 0 <= other < len(desk.notes):
                choices.append((label, "", key, partial(self._choose, desk.notes[other])))
        buttons = [Button(label, partial(self._in_pane, note, act), key=letter) for label, _, letter, act in choices]
        rows = [_side_by_side(buttons[first : first + 3]) for first in range(0, len(buttons), 3)]
        return Column(
            _headline(note),
            Text(_RECEIPTS[note.answer], color="green") if note.answer in _RECEIPTS else None,
            # A small pane shows only its top: there go the choices, until one of them has asked for text.
            *([*self._body(note), *rows] if note.answer == "learned" else [*rows, *self._body(note)]),
            Text(f"Note {place + 1} of {len(desk.notes)} · {account.text}", dim=True),
        )

    def _offer(self, note: Note) -> View:
        return Column(_headline(note), self._keys(note, self._first_choices(note)), self._hint())

    def _explained(self, note: Note) -> View:
        choices = self._further_choices(note)
        rows = self._keys(note, choices[:3]), self._keys(note, [*choices[3:], self._first_choices(note)[-1]])
        return Column(*self._body(note), *rows, self._hint())

    def _body(self, note: Note) -> list[View]:
        follow_up = self._desk.follow_up
        state = follow_up if follow_up and follow_up.note is note else FollowUp(note)
        lines = [
            Text(note.title, bold=True),
            Text(note.explanation),
            Text("Asking…" if state.busy else state.remark, dim=True),
            Text(note.page and f"Learning page: {note.page}", color="cyan"),
        ]
        return [line for line in lines if line.text]

    def _first_choices(self, note: Note) -> list[Choice]:
        return [
            ("Learn more", "1", "l", partial(self._desk.explain, note, "Learn more")),
            ("Know this already", "2", "a", partial(self._desk.know, note)),
            ("Tell the agent", "3", "t", partial(self._desk.tell, note)),
            ("Dismiss", "0", "d", partial(self._desk.dismiss, note)),
        ]

    def _further_choices(self, note: Note) -> list[Choice]:
        explain = partial(self._desk.explain, note)
        return [
            ("Simpler words", "1", "s", partial(explain, "Simpler words")),
            ("Less detail", "2", "b", partial(explain, "Less detail")),
            ("More detail", "3", "m", partial(explain, "More detail")),
            ("Chat in main session", "4", "c", partial(self._desk.chat, note)),
            ("Learning page", "5", "p", partial(explain, "Learning page")),
        ]

    def _keys(self, note: Note, choices: list[Choice]) -> Row:
        """Core withholds the digits while a dialog could take them, and the CLI heeds them only on an empty input."""
        return _side_by_side(
            [Button(label, partial(self._in_band, note, act), key=digit) for label, digit, _, act in choices]
        )

    def _hint(self) -> Text | None:
        agent = self._plugin.agent
        if not self._has_buttons:
            return Text(f"More: {_LIST}", dim=True)
        if not agent.at_rest:
            return Text("Type /observer to answer while the agent works.", dim=True)
        return Text("Send or clear your input to use the keys.", dim=True) if agent.typing else None

    def _in_band(self, note: Note, act: Callable[[], None]) -> None:
        """An explanation that the band cannot hold opens the pane, which a CLI allows only in answer to a key."""
        act()
        follow_up, plugin = self._desk.follow_up, self._plugin
        if follow_up and follow_up.note is note and self._has_buttons:
            coming = "words " * plugin.options.explain_words if follow_up.busy else ""
            if not plugin.fits(Column(self._explained(note), coming[len(note.explanation) :] or None)):
                self.open()

    def _in_pane(self, note: Note, act: Callable[[], None]) -> None:
        self._chosen = note
        act()
        self._desk.follow_up_in_band = False

    def _choose(self, note: Note) -> None:
        self._chosen = note


def _summary(spent: Spending) -> str:
    looks = "1 look" if spent.looks == 1 else f"{spent.looks} looks"
    return f"{looks} by {spent.model} · estimated cost {spent.price}" if spent.model else looks


def _headline(note: Note) -> Text:
    return Text(note.line, color="yellow" if note.tag == "Heads up" else "cyan")


def _side_by_side(buttons: list[Button]) -> Row:
    return Row(*[part for button in buttons for part in (button, "  ")][:-1])
