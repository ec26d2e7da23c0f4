"""One agent's notes, and what the person does with them."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from plugloom import Cancellable, Capability, Plugin, Unavailable

from . import page
from .asking import prompts
from .asking.asker import Asker
from .asking.parsing import safe
from .asking.spending import figures
from .backoff import Backoff
from .memory import Memory
from .note import Note
from .options import ObserverOptions

_KEPT = 200
_LONGEST_EXPLANATION = 1900


@dataclass
class FollowUp:
    """A note that the person wants to know more about."""

    note: Note
    busy: bool = False
    remark: str = ""
    """What came of the last button, if it was no explanation."""


class Desk:
    def __init__(self, plugin: Plugin, asker: Asker) -> None:
        self._plugin, self._asker = plugin, asker
        self._options: ObserverOptions = plugin.options
        self.notes = [Note(**note) for note in plugin.state.get("notes", [])]
        self.backoff = Backoff(**plugin.state.get("backoff", {}))
        self.follow_up: FollowUp | None = None
        self.follow_up_in_band = False
        self._work: Cancellable | None = None
        self._timer: Cancellable | None = None

    @property
    def showing(self) -> Note | None:
        return next((note for note in self.notes if note.open), None)

    @property
    def following(self) -> Note | None:
        """The note whose explanation has the band."""
        return self.follow_up.note if self.follow_up and self.follow_up_in_band else None

    def add(self, note: Note) -> None:
        plugin = self._plugin
        note.time = plugin.now()
        self.notes = [*self.notes, note][-_KEPT:]
        Memory(plugin.shared, str(plugin.agent.project)).remember(note, plugin.agent.name, self._options.remember)
        self.save()

    def prompted(self) -> None:
        """The person has typed on. A note that waits behind another ages too, but only the one in sight is ignored."""
        self.follow_up_in_band = False
        if showing := self.showing:
            for note in (note for note in self.notes if note.open):
                note.passed += 1
                note.open = note.passed < self._options.fold_after
            if not showing.open:
                self.backoff.typed_past(self._options)
                self._record("answered", "ignored", showing, answer="ignored")
            self.save()

    def clear(self) -> None:
        """The conversation is gone, and what the notes spoke of with it."""
        self.follow_up_in_band = False
        for note in self.notes:
            note.open = False
        self.save()

    def dismiss(self, note: Note) -> None:
        self._put_away(note, "dismissed")

    def know(self, note: Note) -> None:
        Memory(self._plugin.shared).know(note.subject)
        self._put_away(note, "known")

    def explain(self, note: Note, style: str) -> None:
        """Ask in one of the `STYLES`. An answer that was paid for once is shown again."""
        if self.follow_up and self.follow_up.note is note and self.follow_up.busy:
            return
        self._answer(note, "learned")
        follow_up = FollowUp(note)
        self._follow(follow_up)
        if style in note.explanations:
            note.explanations[style] = note.explanations.pop(style)
            self._await_choice()
        else:
            follow_up.busy = True
            self._work = self._plugin.spawn(self._explain(follow_up, style))

    def chat(self, note: Note) -> None:
        """Fill the input box, and send nothing. What the person has typed is never overwritten."""
        self._plugin.spawn(self._chat(note))

    def tell(self, note: Note) -> None:
        """Send the finding back to the agent."""
        self._put_away(note, "told")
        self._plugin.spawn(self._tell(note))

    def save(self) -> None:
        self._plugin.state.update(notes=[asdict(note) for note in self.notes], backoff=asdict(self.backoff))

    async def _tell(self, note: Note) -> None:
        agent = self._plugin.agent
        if agent.status == "idle" and agent.can(Capability.PROMPT) and await agent.say(note.for_agent):
            return
        agent.tell_next(note.for_agent, "a note was sent to the agent")
        if not agent.in_turn:
            agent.toast("The agent gets the note with your next prompt.")

    async def _chat(self, note: Note) -> None:
        agent, text = self._plugin.agent, f"Let's talk about this: {note.text}"
        try:
            draft = await agent.draft()
            filled = not draft.strip() and await agent.fill(text)
        except Unavailable:
            draft, filled = "", False
        self._answer(note, "chat")
        if filled:
            self._follow(None)
        else:
            self._follow(FollowUp(note, remark="Send or clear your input first." if draft else f"Send this: {text}"))
            self._await_choice()

    async def _explain(self, follow_up: FollowUp, style: str) -> None:
        note, began, reply, text = follow_up.note, time.monotonic(), None, ""
        try:
            reply = await self._asker.ask(lambda _: prompts.explain(note, style, self._options))
            if reply and reply.failure:
                raise Unavailable(reply.failure)
            text = safe(reply.text) if reply else ""
            outcome, problem = ("shown", "") if text else ("none", "The model had nothing more.")
        except TimeoutError:
            outcome, problem = "timed_out", self._asker.failure
        except Unavailable as error:
            outcome, problem = "failed", f"No more detail: {error}"
        ms = round((time.monotonic() - began) * 1000)
        self._record("explained", outcome, note, style=style, outcome=outcome, latency_ms=ms, **figures(reply))
        follow_up.busy, follow_up.remark = False, problem
        if style == "Learning page" and (text or not note.page):  # a failed second try leaves the first page
            follow_up.remark = self._write_page(note, text) or problem
        elif text:
            note.explanations[style] = safe(text, _LONGEST_EXPLANATION)
        self._await_choice()

    def _write_page(self, note: Note, lesson: str) -> str:
        try:
            note.page = page.write(note, lesson, self._plugin.data_dir).as_uri()
        except OSError as error:
            return f"The page cannot be written: {error.strerror}."
        return ""

    def _put_away(self, note: Note, answer: str) -> None:
        self._answer(note, answer)
        if self.follow_up and self.follow_up.note is note:
            self._follow(None)

    def _answer(self, note: Note, answer: str) -> None:
        if not note.answer or answer in ("known", "chat", "told"):
            self._record("answered", answer, note, answer=answer, seconds=round(self._plugin.now() - note.time))
        note.open, note.answer = False, answer
        self.backoff.answered()
        self.save()

    def _follow(self, follow_up: FollowUp | None) -> None:
        for chore in filter(None, (self._work, self._timer)):
            chore.cancel()
        self.follow_up, self.follow_up_in_band = follow_up, follow_up is not None

    def _await_choice(self) -> None:
        def give_band_back() -> None:
            self.follow_up_in_band = False

        self._timer = self._plugin.after(self._options.follow_up, give_band_back)
        self.save()

    def _record(self, kind: str, reason: str, note: Note, **data: Any) -> None:
        self._plugin.record(kind, reason, note=note.id, tag=note.tag, source=note.source, step=note.step, **data)
