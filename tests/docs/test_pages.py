"""The manual leads nowhere that does not exist: to no page, heading, command or flag."""

import re
from functools import cache

import pytest
import typer

from plugloom.commands.app import app
from plugloom.launch.names import cli_names
from tests.rig import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
SPAN = re.compile(r"`([^`]+)`")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("", prose(page)))
    for target in targets:
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def command_lines(page):
    """The words after `plugloom` in each line of code, up to the first that could belong to another program."""
    fenced = FENCED.findall(page.read_text(encoding="utf-8"))
    lines = [line for language, block in fenced if language in ("", "sh", "console") for line in block.splitlines()]
    for line in [*lines, *(" ".join(span.split()) for span in SPAN.findall(prose(page)))]:
        if found := re.match(r"(?:\$ )?plugloom ([a-z].*?)(?:  | #| -- | \| |$)", line):
            yield re.sub(r"'.*?'|\".*?\"|[\[\]|…]", " ", found[1]).split()


@cache
def command_named(name):
    root = typer.main.get_command(app)
    return root.get_command(typer.Context(root), name)


def unknown_words(words):
    if words[0] in cli_names():
        return []
    command, rest = command_named(words[0]), words[1:]
    if command is None:
        return words[:1]
    while rest and rest[0] in getattr(command, "commands", {}):
        command, rest = command.commands[rest[0]], rest[1:]
    if rest and hasattr(command, "commands") and rest[0].isalpha() and rest[0].islower():
        return rest[:1]
    if words[0] == "run":  # what follows the CLI's name is the CLI's own
        rest = rest[: next((place for place, word in enumerate(rest) if word in cli_names()), None)]
    flags = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
    return [word for word in rest if word.startswith("--") and word.partition("=")[0] not in flags]


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


@every_page
def test_commands_and_their_flags_exist(page):
    assert [(" ".join(words), unknown) for words in command_lines(page) if (unknown := unknown_words(words))] == []


def test_the_readme_leads_to_every_page():
    linked = {file for page in ("README.md", "docs/clis.md") for file, _ in links(ROOT / page)}
    assert [page.name for page in PAGES[1:] if page not in linked] == []
