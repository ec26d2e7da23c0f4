"""Each fault that users of similar tools have met is held by a test here, which names it in its docstring."""

import ast
import json
import re
from collections import Counter

from tests.rig import ROOT


def named_kinds():
    """How many functions and modules name each kind, as `field fault: KIND` or `field fault: KIND, KIND`."""
    sources = [file.read_text() for folder in ("tests", "bench") for file in (ROOT / folder).rglob("*.py")]
    nodes = [node for source in sources if "field fault: " in source for node in ast.walk(ast.parse(source))]
    documented = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef)
    docstrings = [ast.get_docstring(node) or "" for node in nodes if isinstance(node, documented)]
    claims = [re.match(r"field fault: ([a-z-]+(?:, [a-z-]+)*)", docstring) for docstring in docstrings]
    return Counter(kind for claim in claims if claim for kind in claim[1].split(", "))


def test_every_field_fault_has_a_test():
    rows = (ROOT / "tests/cases/field-faults.jsonl").read_text().splitlines()
    wanted, named = Counter(json.loads(row)["kind"] for row in rows), named_kinds()

    assert wanted - named == {}, "these kinds have more rows than tests"
    assert named.keys() - wanted.keys() == set(), "these kinds are in no row"
