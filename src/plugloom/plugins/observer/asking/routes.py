"""The two ways to a model: a fork of the conversation, or one of the person's providers."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from plugloom import Agent, Message, Policy, Unavailable, Usage, suggest

from ..options import ObserverOptions
from . import prices
from .parsing import has_whole_note
from .transcript import BYTES_PER_TOKEN, Transcript

if TYPE_CHECKING:  # its imports are heavy, and most observers fork
    from plugloom.providers.client import Client

Question = Callable[[int], str]
"""Gives the question for a model with a context of so many tokens."""

_UNSTATED_LOCAL_CONTEXT = 4096  # Ollama's default. It cuts a longer prompt without a word.
_USUAL_ANSWER_TOKENS = 2000
_SYSTEM = "You observe a conversation between a person and a coding agent, and answer one question about it."


@dataclass(frozen=True)
class Reply:
    text: str
    model: str
    usage: Usage | None
    cost: float | None
    """An estimate, in US dollars."""
    failure: str = ""
    """Why the text is no answer, though it was paid for."""


@dataclass(frozen=True)
class Sent:
    """A question that is under way. A model goes on with it, and charges for it, though nobody waits any longer."""

    model: str
    usage: Usage
    """An estimate, with an answer of full length."""
    url: str = ""
    local: bool = False

    async def unanswered(self) -> Reply:
        cost = await prices.estimate(self.usage, self.model, self.url, local=self.local)
        return Reply("", self.model, self.usage, cost)


OnSent = Callable[[Sent], object]


@dataclass(frozen=True)
class Fork:
    """The agent's own model, on the agent's own prefix, so that the cache serves it."""

    agent: Agent
    options: ObserverOptions

    async def ask(self, question: Question, on_sent: OnSent) -> Reply | None:
        asked, prefix = question(self.options.context), self.agent.context_tokens or 0
        on_sent(Sent(self.agent.model, Usage(input=_tokens(asked), output=_USUAL_ANSWER_TOKENS, cache_read=prefix)))
        answer = await self.agent.ask(asked)
        if answer is None:
            return None
        model = answer.model or self.agent.model
        return Reply(answer.text, model, answer.usage, await prices.estimate(answer.usage, model))


class Remote:
    """A provider's model, on a masked copy of the conversation. No CLI's login has a part in it."""

    def __init__(
        self,
        options: ObserverOptions,
        read: Callable[[], Awaitable[Sequence[Message]]],
        policy: Callable[[], Policy],
        env: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """`env` gives the agent's environment, which may hold a key's variable that the host's lacks."""
        self._options, self._read, self._policy, self._env = options, read, policy, env
        self._transcript = Transcript()
        self._client: Client | None = None

    def provider(self) -> tuple[str, bool]:
        """Its name, and whether it is on this machine. `model=` alone means the one provider that serves it."""
        from plugloom.providers import registry

        if name := self._options.provider:
            return name, registry.get(name).local
        model, saved = self._options.model, registry.load().values()
        served = {provider.name: [*(each.id for each in provider.models), *provider.unlisted] for provider in saved}
        serving = [provider for provider in saved if model in served[provider.name]]
        if len(serving) != 1:
            near = "" if serving else suggest(model, (name for names in served.values() for name in names))
            raise Unavailable(
                f"{len(serving) or 'No'} providers serve {model!r}: set the `provider` option. {near}".strip()
            )
        return serving[0].name, serving[0].local

    async def ask(self, question: Question, on_sent: OnSent = lambda sent: None) -> Reply | None:
        from plugloom.providers.client import Client, Unfinished

        messages, options = await self._read(), self._options
        if not messages:
            return None
        if self._policy().local_only:
            self._client = None  # where a model's name leads can change between two looks
        client = self._client or await Client.connect(self.provider()[0], options.model or None, self._env())
        self._client = None  # after a failure, find the server's models and the key afresh
        context, prompt_tokens, answer_tokens = _sizes(client, options)
        asked = question(context)
        room = prompt_tokens - _tokens(_SYSTEM + asked)
        if room < 200:
            raise Unavailable(
                f"A context of {context:,} tokens is too small for the question, a conversation "
                f"and an answer of {answer_tokens:,} tokens."
            )
        conversation = await asyncio.to_thread(self._transcript.fit, messages, room)
        policy = self._policy()  # it may have changed since the look began
        if policy.private:
            raise Unavailable(policy.private)
        if policy.local_only and not client.local:
            raise Unavailable(policy.local_only)
        prompt = f"<conversation>\n{conversation}\n</conversation>\n\n{asked}"
        at_most = Usage(input=_tokens(_SYSTEM + prompt), output=answer_tokens)
        on_sent(Sent(client.model.id, at_most, client.provider.url, client.local))
        failure = ""
        try:
            done = await client.complete(prompt, system=_SYSTEM, max_tokens=answer_tokens, seconds=options.timeout + 5)
        except Unfinished as unfinished:
            done = unfinished.partial
            if not has_whole_note(done.text):
                failure = str(unfinished)
                if unfinished.out_of_tokens:
                    failure += " Set the `answer_tokens` option higher."
        self._client = client
        usage = Usage(**asdict(done.usage)) if done.usage else None
        cost = await prices.estimate(usage, client.model.id, client.provider.url, local=client.local)
        return Reply(done.text, client.model.id, usage, cost, failure)


def _sizes(client: "Client", options: ObserverOptions) -> tuple[int, int, int]:
    """In tokens: the model's context, the most for the prompt, and the most for the answer."""
    context, stated = options.context, client.model.context
    if stated:
        context = min(context, stated)
    elif client.local:
        context = min(context, _UNSTATED_LOCAL_CONTEXT)
    usual = min(_USUAL_ANSWER_TOKENS, context // 6)
    answer_tokens = options.answer_tokens or usual
    prompt_tokens = context - min(answer_tokens, usual)
    if stated:  # a longer answer takes room from the prompt only where the server's limit is known
        prompt_tokens = min(prompt_tokens, stated - answer_tokens)
    return context, prompt_tokens, answer_tokens


def _tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN
