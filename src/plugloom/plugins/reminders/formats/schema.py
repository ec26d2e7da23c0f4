"""The shape of a rules file. Validating it compiles each pattern, so that one pass finds every fault."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationInfo, model_validator

from plugloom import shell

from ..matching import matchers, patterns
from ..matching.facts import TestState, When
from ..matching.matchers import Matcher
from ..problems import Kind, RuleError, quote, suggest
from ..rule import Target
from ..samples import Sample

StatusName = Literal["success", "error", "pending", "any"]
Outcome = Literal["discard_work", "wipe_project"]
Action = Literal["remind", "warn", "block", "ask"]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise RuleError("Load", "this must be text", "Put it in double quotes.")
    return value


def _compiled(make: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: make(_text(value)), json_schema_input_type=str)


def _one_of(choices: Any, kind: Kind, what: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if _text(value) not in get_args(choices):
            raise RuleError(kind, f"{quote(value)} is not {what}", suggest(value, get_args(choices)))
        return value

    return BeforeValidator(check)


def _or_text(form: Any, expand: Callable[[str], Any]) -> BeforeValidator:
    """Lets a string stand for the long form."""
    return BeforeValidator(lambda value: expand(value) if isinstance(value, str) else value, form | str)


def _op(op: str) -> str:
    matchers.named(op)
    return op


def _field_matcher(value: Any, info: ValidationInfo) -> Matcher:
    return matchers.named(info.data.get("op", "exact"))(_text(value))


def _command(command: str) -> str:
    matchers.check_length(command)
    try:
        shell.Invocation.parse(command)
    except ValueError:
        fix = 'Write one such as "git push", or a list of them.'
        raise RuleError("InvalidPattern", f"{quote(command)} is not one simple command", fix) from None
    return command


def _any_output(text: str) -> dict[str, Any]:
    if text != "any":
        raise RuleError("InvalidOutput", f"{quote(text)} is not an output", 'Write "any", or {"status": "error"}.')
    return {}


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class TextTests(Shape):
    """Tests on a text, all of which must pass. `contains` ignores case."""

    glob: Annotated[Matcher, _compiled(matchers.glob)] | None = None
    exact: Annotated[Matcher, _compiled(matchers.exact)] | None = None
    regex: Annotated[Matcher, _compiled(matchers.regex)] | None = None
    contains: Annotated[Matcher, _compiled(matchers.contains)] | None = None
    not_glob: Annotated[Matcher, _compiled(lambda text: ~matchers.glob(text))] | None = None
    not_exact: Annotated[Matcher, _compiled(lambda text: ~matchers.exact(text))] | None = None
    not_regex: Annotated[Matcher, _compiled(lambda text: ~matchers.regex(text))] | None = None
    not_contains: Annotated[Matcher, _compiled(lambda text: ~matchers.contains(text))] | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if all(value is None for _, value in self):
            raise RuleError("Load", "this tests nothing", f"Write a glob, or use {', '.join(type(self).model_fields)}.")
        return self


class FieldTest(Shape):
    """A test on one field of a JSON result."""

    path: str
    op: Annotated[str, _compiled(_op), Field(json_schema_extra={"enum": list(matchers.OPS)})] = "glob"
    value: Annotated[Matcher, PlainValidator(_field_matcher, json_schema_input_type=str)]


class Content(TextTests):
    fields: list[FieldTest] | None = None


class Output(Shape):
    """What the tool must have answered."""

    status: Annotated[StatusName, _one_of(StatusName, "InvalidOutput", "a status")] | None = None
    content: Annotated[Content, _or_text(Content, lambda glob: {"glob": glob})] | None = None


Text = Annotated[TextTests, _or_text(TextTests, lambda glob: {"glob": glob})]
Commands = Annotated[list[Annotated[str, _compiled(_command)]], Field(min_length=1)]


class Call(Shape):
    """Conditions on a tool call."""

    tool: Annotated[patterns.ToolPattern, _compiled(patterns.parse)] | None = Field(
        None, description="A tool pattern, such as Bash(git *) or Edit(file_path ~ '*.toml')."
    )
    runs: Annotated[Commands, _or_text(list[str], lambda command: [command])] | None = Field(
        None,
        description="A command that the shell command must run, such as git push; or a list, of which one suffices.",
    )
    dry_runs: bool | None = Field(None, description="false makes `runs` pass over a command that has --dry-run.")
    writes: Text | None = Field(None, description="The text being written to a file.")
    output: Annotated[Output, _or_text(Output, _any_output)] | None = None


class Conditions(Call):
    would: Annotated[Outcome, _one_of(Outcome, "Load", "an outcome")] | None = Field(
        None, description="What the shell command would do to the files as they are now."
    )
    stages: Text | None = Field(None, description="The path of a file that the shell command would stage or commit.")
    prompt: Text | None = Field(None, description="The person's prompt.")
    answer: Text | None = Field(None, description="The answer with which the agent ends its turn.")
    tests: Annotated[TestState, _one_of(TestState, "Load", "a state of the tests")] | None = Field(
        None,
        description="How the agent's tests stand. "
        "They are due if it has changed source in this turn and run none since.",
    )


class History(Shape):
    """What has happened so far in this conversation."""

    happened: Call | None = None
    not_since: Call | None = Field(
        None, description="No such call since the last one that `happened`, or else since the start."
    )


class Message(Shape):
    target: Annotated[Target, _one_of(Target, "InvalidTarget", "a target")] | None = None
    content: str
    cooldown_turns: Annotated[int, Field(ge=0)] | None = Field(
        None, description="Model calls to wait before saying it again."
    )


class Examples(Shape):
    """Samples that `check` runs. A text is a command, a prompt or an answer, as the rule's moment has it."""

    match: list[Annotated[Sample | str, PlainValidator(lambda value: _example(value), Sample | str)]] = []
    no_match: list[Annotated[Sample | str, PlainValidator(lambda value: _example(value), Sample | str)]] = []


def _example(value: Any) -> Sample | str:
    return value if isinstance(value, str) else Sample.model_validate(value)


class RuleShape(Conditions):
    """When to act, on what, and what to tell the model."""

    model_config = ConfigDict(title="Rule")

    name: str | None = None
    description: Any = None
    enabled: bool = True
    when: Annotated[When, _one_of(When, "Load", "a moment")] = "after_tool"
    action: Annotated[Action, _one_of(Action, "Load", "an action")] = Field(
        "remind",
        description="block stops a tool, or sends the agent back to work at the end of a turn. "
        "ask puts the call to you.",
    )
    max_times: Annotated[int, Field(ge=1, le=5)] = Field(
        2, description="How often, in one turn, the rule may send the agent back to work."
    )
    history: History | None = None
    unless: Conditions | None = Field(None, description="The rule does not match when all of these hold.")
    message: Annotated[Message, _or_text(Message, lambda content: {"content": content})]
    examples: Examples | None = None


KEYS = sorted(
    {key for shape in (RuleShape, Content, FieldTest, Output, History, Message, Examples) for key in shape.model_fields}
)
