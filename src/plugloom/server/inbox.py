"""Routes about what waits for the person, and about acting on an agent from outside its terminal."""

import asyncio
import zlib
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from plugloom.host.host import Host
from plugloom.model.errors import Refused
from plugloom.model.inbox import Form, Item, Kind
from plugloom.runtime import actions

from .deps import ActorDep, HostDep
from .shapes import Reply

router = APIRouter(prefix="/v1", tags=["inbox"])

MAX_TEXT = 100_000


class OptionReply(Reply):
    label: str
    description: str


class QuestionReply(Reply):
    text: str
    options: list[OptionReply]
    several: bool


class ItemReply(Reply):
    """The plugin reference describes each field, under `Item`."""

    id: str
    agent: str
    agent_id: str
    kind: Kind
    text: str
    since: float
    detail: str
    reason: str
    form: Form
    subagent: str
    folder: str
    branch: str
    card: str
    choices: list[str]
    questions: list[QuestionReply]
    elsewhere: str


class NewsReply(Reply):
    version: int
    items: list[ItemReply]


class SaidReply(Reply):
    sent: bool
    """False if it waits for the turn to end."""


class Answer(BaseModel):
    choices: list[str | list[str]] = Field(min_length=1)
    """One of the item's `choices`, or an entry for each of its `questions`: a list of labels or of own words."""
    message: str = Field("", max_length=MAX_TEXT)
    """For the model."""


class Prompt(BaseModel):
    text: str = Field(max_length=MAX_TEXT)


@router.get("/inbox")
async def inbox(host: HostDep) -> list[ItemReply]:
    """All that waits for the person, oldest first."""
    return items(host)


@router.get("/inbox/news")
async def news(host: HostDep, seen: int = -1, wait: Annotated[float, Query(ge=0, le=60)] = 20) -> NewsReply:
    """The inbox, as soon as its `version` is not the one `seen`, or after `wait` seconds."""
    with suppress(TimeoutError):
        async with asyncio.timeout(wait):
            while _version(host.inbox.items()) == seen:
                await host.inbox.changed()
    return NewsReply(version=_version(host.inbox.items()), items=items(host))


@router.post("/inbox/{item}/answer")
async def answer(host: HostDep, by: ActorDep, item: str, answer: Answer) -> ItemReply:
    """Answer one item. If it has closed, the answer is 404, and nothing else is answered in its place."""
    return _reply(await host.inbox.answer(item, answer.choices, answer.message, by))


@router.post("/agents/{agent}/say")
async def say(host: HostDep, by: ActorDep, agent: str, prompt: Prompt) -> SaidReply:
    """Send a prompt: now if the agent is idle, and else when its turn has ended."""
    if not prompt.text.strip():
        raise Refused("The prompt is empty.", field="text")
    return SaidReply(sent=await host.prompts.say(host.board.agent(agent), prompt.text, by))


@router.post("/agents/{agent}/interrupt")
async def interrupt(host: HostDep, by: ActorDep, agent: str) -> None:
    """Stop the turn that is under way, as Esc does in the terminal."""
    found = host.board.agent(agent)
    done = await actions.perform(found, found.link, actions.Action("interrupt"))
    host.board.record(found, done.line("inbox", by))
    if done.refusal:
        raise Refused(done.refusal)


def items(host: Host) -> list[ItemReply]:
    return [_reply(item) for item in host.inbox.items()]


def _reply(item: Item) -> ItemReply:
    return ItemReply.model_validate(asdict(item))


def _version(listed: list[Item]) -> int:
    return zlib.crc32(repr([(item.id, item.elsewhere) for item in listed]).encode())
