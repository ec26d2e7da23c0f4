"""One arrow's access to a model: the route, the policy and the budget."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime, timedelta

from plugloom import Capability, Message, Plugin, Refused, Unavailable, config_dir

from ..options import ObserverOptions
from .routes import Fork, Question, Remote, Reply, Sent
from .spending import Spending, dollars

_MESSAGES = 400


class Asker:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._options: ObserverOptions = plugin.options
        self._shared = plugin.shared  # kept, as reading through the plugin marks it for saving
        self.spent = Spending(**plugin.state.get("spent", {}))
        self.failure = ""
        """Why the latest question got no answer."""
        self._unpriced = self._no_provider = ""
        self._local = False
        self._route: Fork | Remote = Fork(plugin.agent, self._options)
        if self._options.looks and (self._options.provider or self._options.model):
            self._find_provider()
            plugin.watch(config_dir() / "providers.json", self._find_provider)
        self._wake_at_midnight()

    def obstacle(self) -> str | None:
        """Why no question can be asked just now."""
        return self._no_route() or self._over_budget()

    async def ask(self, question: Question) -> Reply | None:
        """None if there is no conversation yet. Raises `TimeoutError` or `Unavailable`."""
        if obstacle := self.obstacle():
            raise Unavailable(obstacle)
        sent: list[Sent] = []
        try:
            async with asyncio.timeout(self._options.timeout):
                reply = await self._route.ask(question, sent.append)
        except TimeoutError:
            self.failure = f"The model gave no answer in {self._options.timeout:g} s."
            if sent:
                self._book(await sent[0].unanswered())
            raise
        except (Unavailable, Refused) as error:
            self.failure = str(error)
            raise Unavailable(self.failure) from None
        self.failure = ""
        if reply:
            self.failure = reply.failure
            self._book(reply)
        return reply

    def count_look(self) -> None:
        self.spent.looks += 1
        self._plugin.state["spent"] = asdict(self.spent)

    def _find_provider(self) -> None:
        self._route = Remote(self._options, self._messages, lambda: self._plugin.policy, lambda: self._plugin.agent.env)
        try:
            self._no_provider, self._local = "", self._route.provider()[1]
        except (Unavailable, Refused) as error:
            self._no_provider = str(error)

    async def _messages(self) -> Sequence[Message]:
        return await self._plugin.agent.messages(last=_MESSAGES)

    def _no_route(self) -> str | None:
        agent, local_only = self._plugin.agent, self._plugin.policy.local_only
        if not self._options.looks:
            return "Looks are switched off."
        if self._no_provider:
            return self._no_provider
        if local_only and not self._local:
            return f"{local_only} Set the `provider` option to one of those."
        if isinstance(self._route, Fork) and not agent.can(Capability.ASK):
            return "This CLI cannot fork its conversation: set the `provider` option."
        if isinstance(self._route, Remote) and not agent.can(Capability.MESSAGES):
            return "This CLI's conversation cannot be read."
        return None

    def _over_budget(self) -> str | None:
        budget, tokens = self._options.budget, self._options.token_budget
        if budget is None and tokens is None:
            return None
        today = self._today()
        if budget is not None and today.cost >= budget:
            return f"Today's budget of {dollars(budget)} is spent (an estimated {dollars(today.cost)})."
        if tokens is not None and today.tokens + today.cache_read >= tokens:
            return f"Today's budget of {tokens:,} tokens is spent."
        if budget is not None and self._unpriced:
            return (
                f"The cost of {self._unpriced} is unknown, so `budget` cannot be kept: use the `token_budget` option."
            )
        return None

    def _day(self) -> str:
        return date.fromtimestamp(self._plugin.now()).isoformat()

    def _today(self) -> Spending:
        return Spending(**self._shared.get("days", {}).get(self._day(), {}))

    def _book(self, reply: Reply) -> None:
        today = self._today()
        for spending in (today, self.spent):
            spending.add(reply)
        self._unpriced = (reply.model or "this model") if reply.cost is None else ""
        self._plugin.shared["days"] = {self._day(): asdict(today)}
        self._plugin.state["spent"] = asdict(self.spent)

    def _wake_at_midnight(self) -> None:
        """So that an arrow that says that the budget is spent stops saying so."""
        if self._options.budget is not None or self._options.token_budget is not None:
            now = self._plugin.now()
            midnight = datetime.fromisoformat(self._day()) + timedelta(days=1)
            self._plugin.after(midnight.timestamp() - now + 1, self._wake_at_midnight)
