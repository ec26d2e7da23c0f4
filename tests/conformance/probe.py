"""A plugin that uses every capability when asked to, and writes down what it is given. The host loads this file."""

import dataclasses
import json

from plugloom import Ask, Block, Button, Capability, Elapsed, Plugin, Replace, Row, Tell


class Probe(Plugin):
    """Serves the conformance suite."""

    wants = (Capability.REPLACE,)

    def note_down(self, what, **facts):
        with (self.data_dir / "seen.jsonl").open("a") as log:
            print(json.dumps({"what": what, **facts}, default=str), file=log)

    def see(self, event):
        self.note_down(type(event).__name__, **dataclasses.asdict(event))

    started = stepped = tokens_used = subagent_started = subagent_ended = compacted = see

    def prompted(self, event):
        self.see(event)
        if "PROBE-TELL" in event.text:
            return Tell("told-with-the-prompt")
        if "PROBE-SYSTEM" in event.text:
            return Tell("told-in-the-system-prompt", where="system_end")
        return None

    def tool_called(self, event):
        self.see(event)
        if "PROBE-ASK" in (event.call.command or ""):
            return Ask("asked-by-the-probe")
        return Block("refused-by-the-probe") if "PROBE-BLOCK" in (event.call.command or "") else None

    def tool_finished(self, event):
        self.see(event)
        if "PROBE-REPLACE" in event.call.headline:
            return [Replace("replaced-by-the-probe"), Tell("told-with-the-replacement")]
        return Tell("told-with-the-result") if "PROBE-TELL" in (event.call.command or "") else None

    def turn_ended(self, event):
        self.see(event)
        sends_back = self.state.pop("send back", False)
        return Block("sent-back-by-the-probe") if sends_back else None

    def band(self):
        return Row("drawn-by-the-probe ", Elapsed(self.since)) if self.state.get("draw") else None

    def pane(self):
        async def messages():
            said = await self.agent.messages(last=20)
            self.note_down("messages", said=[dataclasses.asdict(message) for message in said])

        async def ask():
            self.note_down("answer", text=(await self.agent.ask("PROBE-QUESTION")).text)

        async def fill():
            self.note_down("filled", done=await self.agent.fill("filled-by-the-probe"))

        return Row(
            Button("messages", messages),
            Button("ask", ask),
            Button("fill", fill),
            Button("toast", lambda: self.agent.toast("toasted-by-the-probe")),
            Button("draw", lambda: self.state.update(draw=not self.state.get("draw"))),
            Button("send back", lambda: self.state.update({"send back": True})),
        )
