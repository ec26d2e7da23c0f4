"""docs/reference.md, from the source of every public name. script/reference writes it."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from itertools import pairwise
from typing import get_args

from plugloom import api
from plugloom.host.loading import installed
from plugloom.model.effects import effects_of
from plugloom.model.events import EVENTS
from plugloom.runtime.options import schema
from tests.rig import ROOT

PAGE = ROOT / "docs/reference.md"
MODULES = {"plugloom.api": "plugloom", "plugloom.shell": "plugloom.shell", "plugloom.testing": "plugloom.testing"}
INTERNAL = "Internal:"
"""A member whose doc starts so is core's own, and is left off the page."""
SECTIONS = {
    "Plugins": ("runtime.plugin", "model.capabilities"),
    "Events": ("model.events", "model.changes"),
    "Effects": ("model.effects",),
    "The inbox": ("model.inbox",),
    "Views": ("model.views",),
    "The agent": ("runtime.agent_view", "model.facts", "model.suite", "runtime.link"),
    "Helpers": ("model.", "runtime.", "launch.", "providers.", "paths", "saving", "model.frontmatter"),
    "Shell commands": ("shell.",),
    "Testing": ("testing.",),
}
INTRO = """\
# Plugin reference

`script/reference` generates this page from the code. [Writing a plugin](plugins.md) is the guide. Every name comes
from `plugloom`, unless its heading names another module.
"""


@dataclass
class Item:
    name: str
    shape: str
    doc: str
    members: list["Item"] = field(default_factory=list)


def items(body: list[ast.stmt]) -> Iterator[Item]:
    """What a module or a class defines. A variable's doc is the string below it."""
    for node, below in pairwise([*body, None]):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield Item(node.name, _signature(node), ast.get_docstring(node) or "")
            case ast.ClassDef():
                members = list(items(node.body))
                made = next((one.shape for one in members if one.name == "__init__"), "")
                shape = made.replace("__init__", node.name).removesuffix(" -> None")
                public = [one for one in members if not one.name.startswith("_")]
                yield Item(node.name, shape, ast.get_docstring(node) or "", public)
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                said = isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant)
                shape = re.sub(r" = field\(.*|: TypeAlias", "", _source(node))
                yield Item(name, shape, inspect.cleandoc(below.value.value) if said else "")


def public() -> Iterator[tuple[str, str, Item]]:
    """Each public name, with the module to import it from and the one that defines it."""
    for module, known_as in MODULES.items():
        imports = [node for node in _tree(module).body if isinstance(node, ast.ImportFrom)]
        names = {one.asname or one.name: one.name for node in imports for one in node.names}
        homes = {
            one.asname or one.name: resolve_name("." * n.level + n.module, module) for n in imports for one in n.names
        }
        exported = import_module(module).__all__
        for home in dict.fromkeys(homes[name] for name in exported):
            wanted = [name for name in exported if homes[name] == home]
            known = {names[name]: name for name in wanted}
            found = [replace(item, name=known[item.name]) for item in items(_tree(home).body) if item.name in known]
            assert len(found) == len(wanted), f"{home} does not define all of {wanted}"
            for item in found:  # what overrides a method belongs to the class that brought it in
                bases = getattr(getattr(import_module(module), item.name), "__bases__", ())
                item.members = [one for one in item.members if one.doc or not any(one.name in vars(b) for b in bases)]
                yield known_as, home, item


def options() -> Iterator[tuple[str, str, dict]]:
    """The options of the plugins that ship, then the one that every arrow has."""
    for name, source in installed().items():
        if source.entry.module.startswith("plugloom."):
            *own, events = schema(source.load())["properties"].items()
            yield from ((name, *option) for option in own)
    yield "every card", *events


def page() -> str:
    sections = {title: [] for title in SECTIONS}
    sections["Events"].append(_table(["event", "method", "it may answer"], map(_event_row, EVENTS)))
    for known_as, home, item in public():
        title = next(title for title, homes in SECTIONS.items() if home.removeprefix("plugloom.").startswith(homes))
        place = 0 if item.name in ("Plugin", "Agent", "Harness") else len(sections[title])
        sections[title].insert(place, _entry(item, "" if known_as == "plugloom" else f"{known_as}."))
    sections["Options"] = [_table(["card", "option", "default", "meaning"], (_option_row(*one) for one in options()))]
    contents = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in sections)
    chapters = ("\n\n".join([f"## {title}", *parts]) for title, parts in sections.items())
    return "\n\n".join([f"{INTRO}\n{contents}", *chapters]) + "\n"


def _entry(item: Item, prefix: str) -> str:
    members = [(f"`{one.shape}`", one.doc) for one in item.members if not one.doc.startswith(INTERNAL)]
    shape = item.shape and f"```python\n{item.shape}\n```"
    return "\n\n".join(
        filter(None, [f"### {prefix}{item.name}", shape, item.doc, _table(["member", "meaning"], members)])
    )


def _event_row(event: type) -> tuple[str, ...]:
    """Core itself is asked which effects fit."""
    fitting = []
    for effect in get_args(api.Effect):
        try:
            effects_of(effect() if effect is api.Rewrite else effect(""), object.__new__(event))
            fitting.append(f"`{effect.__name__}`")
        except TypeError:
            continue
    return f"[{event.__name__}](#{event.__name__.lower()})", f"`{event.handler}`", ", ".join(fitting)


def _option_row(card: str, name: str, option: dict) -> tuple[str, ...]:
    default = option.get("default")
    choices = option.get("enum") or option.get("items", {}).get("enum")
    meaning = option.get("description", "") + (f" Choices: {', '.join(choices)}." if choices else "")
    return card, f"`{name}`", "" if default in (None, "", []) else f"`{default}`", meaning


def _table(header, rows) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    returns, marks = _source(node.returns), [_source(mark) for mark in node.decorator_list]
    if "property" in marks:
        return f"{node.name}: {returns}"
    arguments = re.sub(r"^(self|cls)\b(, )?", "", _source(node.args))
    kind = "async " * isinstance(node, ast.AsyncFunctionDef) + "classmethod " * ("classmethod" in marks)
    return f"{kind}{node.name}({arguments}) -> {returns}"


def _source(node: ast.AST) -> str:
    return ast.unparse(node).replace("'", '"')


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(import_module(module)))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
