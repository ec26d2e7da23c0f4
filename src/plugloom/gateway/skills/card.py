"""An arrow to a skill."""

import asyncio
import base64
import mimetypes
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Self

from plugloom.adapters.common.gateway import skills_folder
from plugloom.adapters.common.gateway_names import SERVER, listed_name
from plugloom.model.capabilities import Capability
from plugloom.model.effects import Tell
from plugloom.model.errors import Refused
from plugloom.model.events import Event, Prompted
from plugloom.model.text import estimate_tokens
from plugloom.model.views import Column, Text, View
from plugloom.runtime.plugin import Waiting

from ..cli import Cli
from ..offer import Offer, totals
from ..protocol import Catalogue, Json, Progress, text_result
from .skill import MAIN, Skill, read_inside

TOOL = "load_skill"
NAMED_FILES = 100
LONGEST_MESSAGE = 8000
"""Some CLIs cut a longer one."""

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_copier = ThreadPoolExecutor(1, "skills")  # one thread, so that a removal never overtakes the copy that follows it


class SkillOffer(Offer):
    """It takes the first route that is live: the CLI's own folder of skills, a tool of the gateway, or a message."""

    skill: Skill

    def __init__(self) -> None:
        super().__init__()
        self._native = self.link.launch.notes.native_skills
        self._by_tool = not self._native and bool(self.launched_with) and not self.launched_with["pair"]
        carrier = Capability.TOOLS if self._by_tool else Capability.TELL
        self.needs = () if self._native else (carrier,)
        self._copy = skills_folder(self.link.launch) / self.name
        self._copying: asyncio.Future[None] | None = None
        if self._by_tool or self.launched_with.get("pair"):
            self.catalogue = Catalogue([self._definition()])

    def start(self, cli: Cli) -> None:
        if not self._by_tool:
            self.stop()  # an earlier host may have left one
            self._copying = asyncio.wrap_future(
                _copier.submit(self.skill.copy_to, self._copy, self.name, self._instructions())
            )
            self._copying.add_done_callback(lambda _: self.redraw())

    def stop(self) -> None:
        if not self._by_tool:
            _copier.submit(shutil.rmtree, self._copy, ignore_errors=True)

    async def ready(self) -> None:
        if self._copying:
            await asyncio.wait([self._copying])

    async def request(self, method: str, params: Json, progress: Progress) -> Json:
        file, failed = str(params["arguments"].get("file") or MAIN), True
        try:
            result = await asyncio.to_thread(self._load, file)
            failed = False
        finally:
            self.count(TOOL, failed=failed)
        tokens = estimate_tokens(result["content"][0].get("text", ""))
        self._context.record("call", f"loaded {file[:200]}", tokens=tokens)
        return result

    def problem(self) -> str | None:
        if self._by_tool:
            return super().problem()
        if self._copying is None or not self._copying.done():
            return Waiting("Its files are being copied.")
        if error := self._copying.exception():
            return f"Its files cannot be copied. {error}"
        return None

    def news(self) -> str:
        if self._native:
            return ""
        tool = f"call the tool {listed_name(self.name, TOOL)} of the MCP server {SERVER}"
        how = tool if self._by_tool else f"read {self._copy / MAIN}"
        return f"The skill {self.name} is available: {self.skill.description}\nWhen a task fits it, first {how}."

    def farewell(self) -> str:
        return f"The skill {self.name} has been switched off. Do not load it or follow it any longer."

    def pane(self) -> View:
        route = "as a tool" if self._by_tool else "in a message"
        if self._native:
            route = "as one of its own skills"
        return Column(self.card([self]), Text(f"{self.link.adapter.title} gets it {route}.", dim=True))

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View:
        listed, loaded = estimate_tokens(cls.name + cls.skill.description), estimate_tokens(cls.skill.body)
        loads = totals(arrows[0].shared)["calls"]
        return Column(
            Text(f"About {listed:,} tokens to list, and {loaded:,} to load (estimates).", dim=True),
            f"Loaded through the gateway: {loads}" if loads else None,
        )

    def _instructions(self) -> str:
        return self.skill.instructions(self.agent.root, self.agent.session)

    def _definition(self) -> Json:
        file = {"type": "string", "description": "One of its files, from its folder. Leave out for its instructions."}
        return {
            "name": TOOL,
            "description": f"Load the skill {self.name} when a task fits it: {self.skill.description}",
            "inputSchema": {"type": "object", "properties": {"file": file}},
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        }

    def _load(self, file: str) -> Json:
        skill = self.skill
        if file == MAIN:
            files = "\n".join(islice(skill.files(), NAMED_FILES))
            if not files:
                return text_result(self._instructions())
            more = f"\n\n---\nThe skill's folder is {skill.folder}. Load one of its files by passing `file`:\n{files}"
            return text_result(self._instructions() + more)
        content, kind = read_inside(skill.folder, file), mimetypes.guess_type(file)[0]
        if kind in _IMAGES:
            return {"content": [{"type": "image", "data": base64.b64encode(content).decode(), "mimeType": kind}]}
        if b"\0" in content:
            raise Refused(f"{file} is not text. It is at {skill.folder / file}.")
        return text_result(content.decode(errors="replace"))


class ManualSkillOffer(Offer):
    """A skill that only the person may invoke. The model hears of it when a prompt names it as `$name`."""

    skill: Skill
    needs = (Capability.TELL,)

    def start(self, cli: Cli) -> None:
        pass

    def stop(self) -> None:
        pass

    def answers(self, event: type[Event]) -> bool:
        return event is Prompted

    def prompted(self, event: Event) -> Tell | None:
        if not (isinstance(event, Prompted) and event.by_person and not event.subagent):
            return None
        if not re.search(rf"(?<!\S)\${re.escape(self.name)}(?![\w-])", event.text):
            return None
        instructions = self.skill.instructions(self.agent.root, self.agent.session)
        if len(instructions) > LONGEST_MESSAGE:
            instructions = f"Read {self.skill.folder / MAIN}, and follow it."
        opening = f"The user has invoked the skill {self.name}, whose folder is {self.skill.folder}."
        return Tell(f"{opening}\n\n{instructions}", "invoked")

    def pane(self) -> View:
        return self.card([self])

    @classmethod
    def card(cls, arrows: Sequence[Self]) -> View:
        return Text(f"Only you may invoke it: write ${cls.name} in a prompt.", dim=True)
