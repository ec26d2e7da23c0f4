"""The observer card: when it looks, and what gets through."""

import asyncio
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self, get_args

from plugloom import (
    Block,
    Capability,
    Event,
    FilesChanged,
    Offer,
    Partly,
    Plugin,
    Prompted,
    Started,
    Stepped,
    Table,
    ToolFinished,
    TurnEnded,
    Unavailable,
    View,
    command,
)

from . import lists
from .asking import prompts
from .asking.asker import Asker
from .asking.diff import Unseen
from .asking.parsing import judge
from .asking.spending import figures
from .desk import Desk
from .memory import Memory
from .note import TO_AGENT, Note
from .options import ObserverOptions
from .screen import Screen
from .tripwires import Change, Tripwires, Wire, of_call, of_files


class Observer(Plugin):
    """Have a second model look on, and say only what it would cost you to miss."""

    title = "Observer"
    rank = 10
    sends_conversation = True
    cli = "plugloom.plugins.observer.cli:app"
    Options = ObserverOptions
    options: ObserverOptions

    list_notes = staticmethod(lists.list_notes)
    edit_note = staticmethod(lists.edit_note)
    forget_notes = staticmethod(lists.forget_notes)
    list_topics = staticmethod(lists.list_topics)
    add_topic = staticmethod(lists.add_topic)
    forget_topics = staticmethod(lists.forget_topics)

    def connected(self) -> None:
        self._asker = Asker(self)
        self._desk = Desk(self, self._asker)
        self._screen = Screen(self, self._desk)
        self._follow(Tripwires(self.state.get("wires")))
        self._unseen = Unseen()
        self._looking = False
        self._clears = 0
        self.follows_files = self.options.tripwires or self.options.looks
        self.wants = [Capability.CONTINUE] if self.options.send_back else []
        if self.options.tripwires and self.agent.turn and not self._wires.remembered.prompts:
            self.spawn(self._catch_up())

    def started(self, event: Started) -> None:
        if event.source == "clear":
            self._clears += 1
            self._desk.clear()
            self._follow(Tripwires())
            self._unseen = Unseen()

    def prompted(self, event: Prompted) -> None:
        if event.by_person and event.subagent is None and not event.text.startswith(TO_AGENT):
            self._desk.prompted()
            self._wires.prompted(event.text, self.agent.tests)

    def stepped(self, event: Stepped) -> None:
        if event.subagent is None and self.agent.step % self.options.every == 0:
            self._consider_looking()

    def tool_finished(self, event: ToolFinished) -> None:
        if event.call.edits and not self.agent.can(Capability.FILES):
            self._trip(self._take_in(list(of_call(event, self.agent.root))))
        if self.options.tripwires:
            self._trip(self._wires.tool_finished(event, self.agent.tests, sees_subagents=bool(self.agent.subagents)))

    async def files_changed(self, event: FilesChanged) -> None:
        if event.by == "self" or event.suspects == (self.agent.name,):
            root = Path(os.path.realpath(self.agent.root))
            self._trip(await asyncio.to_thread(lambda: self._take_in(of_files(event, root))))

    def turn_ended(self, event: TurnEnded) -> Block | None:
        answer = event.answer if event.reason == "answer" else ""
        notes = self._wires.turn_ended(answer, self.agent.tests) if self.options.tripwires else []
        self._trip(notes)
        if notes and notes[0].source == "false_success" and self._may_send_back():
            self.state["sent_back_turn"] = self.agent.turn
            return Block(notes[0].for_agent)
        if event.reason == "answer":
            self._look_at_end()
        return None

    def answers(self, event: type[Event]) -> bool:
        return self.options.send_back

    @command("observer")
    def show(self) -> None:
        """Show the observer's notes."""
        self._screen.open()

    def problem(self) -> str | None:
        options, asker = self.options, self._asker
        if not (options.looks or options.tripwires):
            return "Both looks and tripwires are switched off."
        if options.looks and (obstacle := self._nowhere() or asker.obstacle()):
            if options.tripwires:
                return Partly(f"{obstacle} Only the tripwires work.")
            return Partly(obstacle)
        if asker.failure:
            return Partly(f"The last question failed. {asker.failure}")
        return None

    def labels(self) -> dict[str, str]:
        """The rows of `plugloom replay observer`."""
        return {wire: wire.replace("_", " ") for wire in get_args(Wire)}

    def offers(self) -> Iterable[Offer]:
        desk = self._desk
        for note in (note for note in desk.notes if note.open):
            choices = {
                "dismiss": partial(desk.dismiss, note),
                "known": partial(desk.know, note),
                "tell": partial(desk.tell, note),
            }
            yield Offer(f"{note.tag}: {note.text}", choices, note.detail, key=note.id, since=note.time)

    def band(self) -> View | None:
        return self._screen.band()

    def pane(self) -> View:
        return self._screen.pane(self._asker.spent)

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View:
        header = ["agent", "model", "looks", "tokens", "cache reads", "cost (estimate)"]
        return Table(header, [arrow._account() for arrow in arrows])

    def _account(self) -> list[object]:
        options, spent = self.options, self._asker.spent
        model = spent.model or options.model or options.provider or self.agent.model or "–"
        return [self.agent.name, model, spent.looks, f"{spent.tokens:,}", f"{spent.cache_read:,}", spent.price]

    def _follow(self, wires: Tripwires) -> None:
        """The state holds their very fields, so core saves them in its own time and no tool call pays for that."""
        wires.read_instructions(self.agent.root)
        self._wires, self.state["wires"] = wires, vars(wires.remembered)

    def _moment(self) -> tuple[int, int]:
        return self.agent.turn, self._clears

    def _nowhere(self) -> str | None:
        if self.options.offscreen or self.agent.can(Capability.DRAW) or self.agent.can(Capability.TOAST):
            return None
        return "This CLI has nowhere to show a note. If you watch the canvas or `top`, set offscreen=true."

    def _look_at_end(self) -> None:
        if self.options.at_end and self._unseen.texts and not self.agent.in_turn:
            self._consider_looking()

    def _consider_looking(self) -> None:
        if not self.options.looks:
            return
        step, reason = self.agent.step, self._reason_not_to_look()
        self.debug("step %s: %s", step, f"no look: {reason}" if reason else "looking")
        if not reason:
            unseen, self._unseen, self._looking = self._unseen, Unseen(), True
            self.spawn(self._look(step, self._moment(), unseen))

    def _reason_not_to_look(self) -> str | None:
        desk = self._desk
        if self.state.get("noted_turn") == self.agent.turn:
            return "this turn already had a note"
        if desk.showing or desk.following:
            return "a note is showing"
        if self._looking:
            return "a look is under way"
        return self._nowhere() or self._asker.obstacle() or self._backing_off()

    def _backing_off(self) -> str | None:
        backoff = self._desk.backoff
        if not backoff.skip():
            return None
        self._desk.save()
        return f"{backoff.ignored} notes in a row were typed past, and {backoff.skips} more will be skipped"

    async def _look(self, step: int, moment: tuple[int, int], unseen: Unseen) -> None:
        began, reply, note = time.monotonic(), None, None
        try:
            diffs = await asyncio.to_thread(unseen.diffs) if unseen.texts else []
            memory = Memory(self.shared, str(self.agent.project))
            reply = await self._asker.ask(partial(prompts.look, memory, self.options, diffs=diffs))
            if reply is None:
                self.debug("step %s: there is nothing to fork", step)
                return
            if reply.failure:
                raise Unavailable(reply.failure)
            verdict = judge(reply.text, Memory(self.shared))
            outcome: str = verdict.outcome
            note, why = verdict.note, verdict.why
        except TimeoutError:
            outcome, why = "timed_out", self._asker.failure
        except Unavailable as error:
            outcome, why = "failed", str(error)
        finally:
            self._looking = False
        if note and outcome == "shown":
            if self._moment() == moment:
                self._offer(note, step)
            else:
                outcome, why = "stale", "a new turn has begun"
        self._asker.count_look()
        self.debug("step %s: the look ended as %s. %s", step, outcome, why)
        about = {"tag": note.tag, "note": note.id} if note else {}
        ms, reason = round((time.monotonic() - began) * 1000), f"{outcome}: {why}" if why else outcome
        self.record("proposed", reason, outcome=outcome, step=step, latency_ms=ms, **about, **figures(reply))
        self._look_at_end()  # the turn may have ended during this look

    def _take_in(self, changes: Sequence[Change]) -> list[Note]:
        if self.options.looks:
            for change in changes:
                self._unseen.add(change)
        return self._wires.files_changed(changes) if self.options.tripwires else []

    def _trip(self, notes: list[Note]) -> None:
        """Each reports an event, so it is no repeat of an earlier note, and back-off does not hold it."""
        for note in notes:
            outcome = "deduped" if Memory(self.shared).knows(note) else "shown"
            if outcome == "shown":
                self._offer(note, self.agent.step)
            self.debug("the tripwire %s ended as %s", note.source, outcome)
            self.record("tripwire", note.source, outcome=outcome, note=note.id, text=note.text, step=self.agent.step)

    def _may_send_back(self) -> bool:
        return self.options.send_back and self.state.get("sent_back_turn") != self.agent.turn

    def _offer(self, note: Note, step: int) -> None:
        note.step, self.state["noted_turn"] = step, self.agent.turn
        self._desk.add(note)
        self._screen.announce(note)

    async def _catch_up(self) -> None:
        """An arrow drawn late must still know what the person has asked for."""
        with suppress(Unavailable):
            messages = await self.agent.messages()
            if not self._wires.remembered.prompts:
                for message in (message for message in messages if message.role == "user" and message.text):
                    self._wires.prompted(message.text, self.agent.tests)
