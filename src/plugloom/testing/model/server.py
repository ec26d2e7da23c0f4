"""The scripted model as a test sees it: scripts in, requests out."""

import threading
from collections.abc import Callable, Collection, Sequence
from typing import Self

from .intents import Intent
from .replies import Call, Held, Reply, Step, error, fitted
from .request import Request
from .script import Scripts, next_step, side_step
from .wire import Listener

MODEL = "scripted"


class ScriptedModel:
    """A model server on loopback. With `key`, it refuses requests that do not carry it."""

    def __init__(
        self,
        *,
        key: str | None = None,
        apis: Collection[str] = ("messages", "chat", "responses", "gemini"),
        models: Sequence[str] = (MODEL,),
        context: int | None = None,
        port: int = 0,
    ) -> None:
        self.key, self.apis, self.models, self.context = key, apis, models, context
        self.default: Step = "done"  # where no script applies, or past the end of one
        self.side_default: Step = '{"title": "Scripted"}'
        self.headers: dict[str, str] = {}  # added to every response
        self.requests: list[Request] = []
        self.hits: list[tuple[str, str, dict[str, str]]] = []  # method, path and headers; probes and refusals too
        self.closed = False
        self._scripts: Scripts = {}
        self._side_scripts: Scripts = {}
        self._held: list[Held] = []
        self._faults: list[Exception] = []
        self._arrival = threading.Condition()
        self._listener = Listener(self, port)
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"
        threading.Thread(target=self._listener.serve_forever, args=(0.1,), daemon=True).start()

    def on(self, trigger: str, *steps: Step) -> None:
        """Answer a prompt that holds `trigger` with these steps, one a model call."""
        self._scripts = {**self._scripts, trigger: steps}  # a copy, as other threads read it

    def on_side(self, trigger: str, step: Step) -> None:
        """Answer the side requests that hold `trigger`. Forks, and requests without tools, are among them."""
        self._side_scripts = {**self._side_scripts, trigger: [step]}

    @property
    def turns(self) -> list[Request]:
        """The requests that are steps of an agent or a subagent."""
        return [request for request in self.requests if not request.is_side]

    def wait_for(self, wanted: str | Callable[[Request], object], *, since: int = 0, timeout: float = 60) -> Request:
        """The first of `requests[since:]` that satisfies `wanted`; for a string, the first turn that holds it."""
        test = (lambda r: not r.is_side and wanted in r.text) if isinstance(wanted, str) else wanted
        with self._arrival:
            found = self._arrival.wait_for(lambda: next(filter(test, self.requests[since:]), None), timeout)
        if found is None:
            latest = "".join(f"\n- …{request.new_text[-500:]}" for request in self.requests[-3:])
            raise TimeoutError(f"no request with {wanted!r} in {timeout} s, of {len(self.requests)}:{latest}")
        return found

    def answer(self, request: Request) -> tuple[Reply, list[Call]]:
        """Record a request and play its step."""
        if request.is_side:
            step, default = side_step(self._side_scripts, request), self.side_default
        else:
            step, default = next_step(self._scripts, request), self.default
        with self._arrival:
            self.requests.append(request)
            self._arrival.notify_all()
        try:
            reply = self._play(default if step is None else step, request)
            return reply, [fitted(call, request) for call in reply.calls]
        except Exception as fault:
            self._faults.append(fault)
            return error(f"the script failed: {fault!r}"), []

    def _play(self, step: Step, request: Request) -> Reply:
        if isinstance(step, Held):
            self._held.append(step)
            return error("the model has closed") if self.closed else self._play(step.keep(request), request)
        if callable(step):
            return self._play(step(request), request)
        if isinstance(step, Reply):
            return step
        if isinstance(step, str):
            return Reply(step)
        return Reply(calls=[step] if isinstance(step, Call | Intent) else list(step))

    def close(self) -> None:
        """Stop serving, and raise what a script raised: the CLI saw only an API error."""
        if self.closed:
            return
        self.closed = True
        for held in self._held:
            held.release()
        self._listener.shutdown()
        self._listener.server_close()
        if self._faults:
            raise self._faults[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
