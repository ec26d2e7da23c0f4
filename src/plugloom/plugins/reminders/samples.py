"""Made-up moments to try rules on: the lines of `reminders try`, a rule's examples, the editor's try-it box."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from .explaining import why_not
from .matching.facts import Facts, Status, TestState, When
from .memory import History
from .moments import with_shell_writes
from .problems import spell
from .rule import Rule
from .ruleset import RuleSet


class Sample(BaseModel):
    """A tool call, a prompt, the answer that ends a turn, or `{"when": "start"}`."""

    model_config = ConfigDict(extra="ignore")

    tool: str | None = None
    args: dict[str, Any] | None = None
    status: Status | None = None
    result: Any = None
    prompt: str | None = None
    answer: str | None = None
    when: When | None = Field(None, description="Only this moment. A call is otherwise tried before and after.")
    tests: TestState | None = None
    earlier: list["Sample"] = Field([], description="What happened before it.")

    @model_validator(mode="after")
    def _says_what_it_is(self) -> Self:
        if not self._whens():
            raise ValueError('give "tool" and "args", or "prompt", "answer" or "when"')
        return self

    @classmethod
    def read(cls, value: Any) -> Self:
        """Raises ValueError with a message of one line."""
        try:
            return cls.model_validate(value)
        except ValidationError as failure:
            error = failure.errors()[0]
            cause = "this must be an object" if error["type"] == "model_type" else error["msg"]
            raise ValueError(
                ": ".join(filter(None, [spell(error["loc"]), cause.removeprefix("Value error, ")]))
            ) from None

    def matching(self, rules: RuleSet, history: History, root: Path | None = None) -> list[str]:
        """The names of the rules that match it, in their order. `root` is the top of the project."""
        views = (facts for moment in self._moments(rules, history, root) for facts in moment)
        found = {rule for facts in views for rule in rules.index.matches(facts)}
        return [rule.name for rule in rules.rules if rule in found]

    def verdicts(self, rules: RuleSet, history: History, root: Path | None = None) -> dict[Rule, str]:
        """For each rule, why it does not match; "" if it does."""
        verdicts = {rule: f"the rule acts at {rule.when}" for rule in rules.rules}
        for moment in self._moments(rules, history, root):
            verdicts |= {rule: why_not(rule, moment) for rule in rules.rules if rule.when == moment[0].when}
        return verdicts

    def _whens(self) -> list[When]:
        if self.when:
            return [self.when]
        if self.tool in ("Edit", "Write"):
            return ["before_tool", "after_tool", "file_changed"]
        if self.tool is not None:
            return ["before_tool", "after_tool"]
        if self.prompt is not None:
            return ["prompt"]
        return ["turn_end"] if self.answer is not None else []

    def _moments(self, rules: RuleSet, history: History, root: Path | None) -> Iterator[list[Facts]]:
        """Its moments, each of which joins `history` once the caller is done with it."""
        for sample in self.earlier:
            for _ in sample._moments(rules, history, root):
                pass
        for when in self._whens():
            facts = Facts(when, self.tool or "", self.args or {}, text=self.prompt or self.answer or "")
            if when == "after_tool":
                facts.status = self.status or "success"
                facts.text, facts.data = (self.result, None) if isinstance(self.result, str) else ("", self.result)
            facts.tests = [self.tests] if self.tests else []
            facts.history, facts.root = history.seen, root
            moment = with_shell_writes([facts])
            yield moment
            history.note(watch for each in moment for watch in rules.watches.matches(each))
