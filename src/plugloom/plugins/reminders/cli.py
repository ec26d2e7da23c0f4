"""`plugloom reminders …`"""

import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from plugloom import control

from . import files
from .formats import native
from .formats.jsonc import Document
from .memory import History
from .problems import RuleError, listed, printable, quote, suggest
from .ruleset import RuleSet
from .samples import Sample

app = typer.Typer(
    help="Check, try and add rules, and accept changes to them.", no_args_is_help=True, add_completion=False
)

_FILE = "A JSON rules file, a hookify file, or a project folder."


@app.command()
def check(paths: Annotated[list[Path] | None, typer.Argument(metavar="FILE", help=_FILE)] = None) -> None:
    """Report every error and warning, and run the rules' examples."""
    failed = False
    for path in [found for given in paths or [Path()] for found in _rule_files(given)]:
        loaded = files.load(path, run_examples=True)
        for problem in loaded.problems:
            typer.echo(problem)
        errors, rules = len(loaded.errors), len({rule.name for rule in loaded.rules})
        counts = [_count(errors, "error") if errors else _count(rules, "rule")]
        counts += [_count(len(loaded.problems) - errors, "warning")] if len(loaded.problems) > errors else []
        typer.echo(printable(f"{path}: {', '.join(counts)}"))
        failed |= errors > 0
    raise typer.Exit(failed)


@app.command("try")
def try_(
    file: Annotated[Path, typer.Argument(help=_FILE)],
    why: Annotated[
        bool, typer.Option("--why", help="Also say, on stderr, why each other rule does not match.")
    ] = False,
) -> None:
    """Read lines of {tool, args, status?, result?} and print, for each, the names of the rules that match."""
    loaded = [files.load(path) for path in _rule_files(file)]
    if errors := [str(error) for each in loaded for error in each.errors]:
        _fail(*errors)
    rules, history, failed = RuleSet([rule for each in loaded for rule in each.rules]), History(), False
    root = files.project_root(Path.cwd())
    for number, line in _input_lines():
        try:
            sample = Sample.read(Document(line).parse())
        except ValueError as error:
            typer.echo(printable(f"line {number}: {error}. Each line holds one JSON object."), err=True)
            typer.echo("null")  # so that output and input stay line for line
            failed = True
            continue
        for rule, miss in sample.verdicts(rules, History(dict(history.seen)), root).items() if why else ():
            typer.echo(printable(f"line {number}: {rule.name}: {miss or 'matches'}"), err=True)
        typer.echo(json.dumps(sample.matching(rules, history, root)))
    if cut_off := [str(error) for each in loaded for error in each.errors]:
        _fail(*cut_off)
    raise typer.Exit(failed)


@app.command()
def add(
    message: Annotated[str, typer.Argument(help="What to tell the model.")],
    tool: Annotated[str | None, typer.Option(help="A tool pattern, such as 'Edit(*.toml)'.")] = None,
    runs: Annotated[list[str] | None, typer.Option(help="A command, such as 'git push'. Repeat for more.")] = None,
    writes: Annotated[str | None, typer.Option(help="Text that is being written to a file.")] = None,
    prompt: Annotated[str | None, typer.Option(help="Text in the person's prompt.")] = None,
    status: Annotated[str | None, typer.Option(help="success, error or pending.")] = None,
    result: Annotated[str | None, typer.Option(help="Text in the tool's result.")] = None,
    when: Annotated[
        str | None, typer.Option(help="start, prompt, before_tool, after_tool, file_changed or turn_end.")
    ] = None,
    block: Annotated[bool, typer.Option("--block", help="Stop the tool, or send the agent back to work.")] = False,
    ask: Annotated[bool, typer.Option("--ask", help="Put the call to you, even where it is allowed.")] = False,
    target: Annotated[str, typer.Option(help="system, session, conversation or suffix_system.")] = "conversation",
    cooldown: Annotated[int | None, typer.Option(help="Model calls to wait before saying it again.")] = None,
    name: Annotated[str | None, typer.Option(help="The rule's name.")] = None,
    default: Annotated[bool, typer.Option("--default", help="Add it to your rules for every project.")] = False,
    file: Annotated[Path | None, typer.Option(help="Add it to this file, and not to the project's.")] = None,
) -> None:
    """Add a rule to the project's rules file."""
    if block and ask:
        _fail("A rule either blocks or asks. Leave out --block or --ask.")
    guard = None
    if ask or block:
        guard = "ask" if ask else "block"
    moment = "before_tool" if guard else None
    rule = _given(
        name=name,
        when=when or ("prompt" if prompt else moment),
        action=guard,
        tool=tool or ("*" if (status or result) and not (runs or writes) else None),
        runs=runs[0] if runs and len(runs) == 1 else runs,
        writes=_given(contains=writes),
        prompt=_given(contains=prompt),
        output=_given(status=status, content=_given(contains=result)),
        message=_given(target=None if guard else target, content=message, cooldown_turns=cooldown),
    )
    if not (tool or runs or writes or prompt or status or result or when):
        _fail("Say when the rule applies, with --tool, --runs, --writes, --prompt, --status, --result or --when.")
    if errors := native.load(json.dumps({"rules": [rule]}), "").errors:
        _fail(*(f"{error.kind}: {error.message}. {error.fix}" for error in errors))
    _append(file or (files.default_file() if default else files.project_file(Path.cwd())), rule)


@app.command()
def accept(
    file: Annotated[Path | None, typer.Argument(help="Only the changes to this file.")] = None,
) -> None:
    """Accept changes to blocking rules that an agent could have made. Until then the old rules stay in force."""
    given = {"path": os.path.abspath(file)} if file else {}
    accepted = control("POST", "/v1/cards/reminders/actions/accept", given)
    for change in accepted:
        typer.echo(printable(f"{change['path']}: no longer in force as it was: {listed(change['rules'], 20)}"))
    if not accepted:
        typer.echo("No change is waiting to be accepted.")


@app.command()
def packs(name: Annotated[str | None, typer.Argument(help="Print this pack's rules.")] = None) -> None:
    """List the starter packs. Use one with: plugloom on reminders packs=NAME"""
    if name is None:
        for known, path in files.PACKS.items():
            typer.echo(f"{known:14}{json.loads(files.read(path))['description']}")
    elif name in files.PACKS:
        typer.echo(files.read(files.PACKS[name]), nl=False)
    else:
        _fail(f"There is no pack {quote(name)}. {suggest(name, files.PACKS)}")


def _append(path: Path, rule: dict[str, Any]) -> None:
    try:
        text = files.read_if_there(path)
        start = text if text and text.strip() else native.EMPTY
        before = native.load(start, str(path))
        if before.errors:
            _fail(*map(str, before.errors), "Mend the file first. Nothing was added.")
        if any(known.name == rule.get("name") for known in before.rules):
            _fail(f"{path} already has a rule named {quote(rule['name'])}.")
        files.save(path, native.append(start, [rule]), files.version(text))
    except (RuleError, OSError, files.ChangedMeanwhile) as error:
        _fail(f"{path}: {error}")
    typer.echo(printable(f"Added to {path}:"))
    typer.echo(printable(json.dumps(rule, ensure_ascii=False)))


def _rule_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [*files.of_project(path.absolute()), *files.hookify_files(path)]
    return list(dict.fromkeys(each.absolute() for each in found)) or _fail(f"There are no rules in {path.absolute()}.")


def _input_lines() -> Iterator[tuple[int, str]]:
    lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        yield from ((number, line) for number, line in enumerate(lines, 1) if Document(line).plain.strip())
    except UnicodeDecodeError:
        _fail("The input is not UTF-8 text. Save it as UTF-8.")


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, {}, [])}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _fail(*lines: str) -> NoReturn:
    for line in lines:
        typer.echo(printable(line), err=True)
    raise typer.Exit(1)
