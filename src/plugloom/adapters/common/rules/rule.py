"""One rule, whichever CLI's it is."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

About = Literal["command", "read", "write", "host", "tool"]
Says = Literal["ask", "deny", "unsure"]


@dataclass(frozen=True, slots=True)
class Rule:
    says: Says
    about: About
    pattern: str
    """A command, path or host with `*` in it; for a tool, an argument. Empty stands for all of them."""
    text: str
    """As the person wrote it."""
    source: str
    """The file or flag that it is in."""
    tool: str = ""
    """For a rule about a tool, a pattern for its name."""
    only_rewrites: bool = False
    """The CLI applies it before any dialog, so it has no say on an approval."""


def split_rule(text: str) -> tuple[str, str]:
    """`Bash(git push:*)` as its tool and its specifier."""
    tool, _, rest = text.strip().partition("(")
    specifier = re.sub(r"\\([()])", r"\1", rest.removesuffix(")")).strip()
    return tool.strip(), "" if specifier == "*" else specifier


def rules_in(text: str) -> list[str]:
    """The rules in a list that commas or spaces divide."""
    return re.findall(r"[^\s,(]+(?:\((?:\\.|[^)])*\))?", text)


def command_pattern(specifier: str) -> str:
    """`ls:*` is another way to write `ls *`."""
    return re.sub(r":\*(?=$| )", " *", specifier)


def prefix_pattern(specifier: str) -> str:
    """For a CLI in which `git push` also covers `git push origin`."""
    pattern = command_pattern(specifier)
    return f"{pattern} *" if pattern and "*" not in pattern else pattern


def path_pattern(specifier: str, anchor: Path, home: Path) -> str:
    """For a CLI in which `//` starts at the root, and `/` at `anchor`."""
    if specifier.startswith("//"):
        return specifier[1:]
    if specifier.startswith("/"):
        return f"{anchor}{specifier}"
    if specifier.startswith("~"):
        return f"{home}{specifier[1:]}"
    return specifier


def host_pattern(specifier: str) -> str:
    """The host in `domain:example.com` or in `https://*.example.com:8080/a`."""
    address = specifier.removeprefix("domain:").rpartition("://")[2]
    return re.sub(r":[\d*]+$", "", address.partition("/")[0]).lower().rstrip(".")


def fits(text: str, pattern: str) -> bool:
    """Only `*` is special. `ls *` also fits a bare `ls`."""
    glob = re.sub(r"([?\[])", r"[\1]", pattern)
    return fnmatchcase(text, glob) or fnmatchcase(text, glob.removesuffix(" *"))
