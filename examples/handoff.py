from plugloom import Capability, Plugin, Unavailable, command

QUESTION = "Write a note for whoever takes this work over: the goal, what is done, what is left, and what to avoid."


class Handoff(Plugin):
    """Write a note for the next session with /handoff, and add nothing to this conversation."""

    needs = (Capability.ASK, Capability.DRAW)
    sends_conversation = True

    @command("handoff")
    def handoff(self) -> str:
        self.spawn(self._write())  # a model takes longer than a command may
        return "Writing the note…"

    async def _write(self) -> None:
        try:
            answer = await self.agent.ask(QUESTION)
        except Unavailable as error:
            return self.agent.toast(f"No note was written. {error}")
        if answer is None:
            return self.agent.toast("There is nothing to hand over yet.")
        note = self.data_dir / f"{self.agent.id}.md"
        note.write_text(answer.text, encoding="utf-8")
        return self.agent.toast(f"The note is in {note}")
