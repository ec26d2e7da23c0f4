"""Seeded properties, and fuzzing of each parser that we wrote."""

import fnmatch
import json
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from plugloom.plugins.reminders import files
from plugloom.plugins.reminders.formats import native
from plugloom.plugins.reminders.formats.jsonc import Document
from plugloom.plugins.reminders.formats.schema import KEYS
from plugloom.plugins.reminders.matching import matchers, patterns
from plugloom.plugins.reminders.matching.facts import Facts
from plugloom.plugins.reminders.problems import RuleError
from tests.reminders.helpers import load, names, rule


def soup(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


ODD = ("é", "错", "İ", "K", "ſ", "\ud83d", "\x00", "\n")
WORDS = soup("a", "b", "K", "k", "s", "ab", "/", " ", *ODD, most=6)
GLOBS = soup("a", "b", "K", "*", "?", "**/", "{a,b}", "[a-k]", "[!a]", "!", "\\*", *ODD, most=5)
REGEXES = soup(
    "a", "b", "k", "s", ".", "a*", "(a|b)", "(ab)?", "^", "$", r"\w", r"\b", "(?i)", "[ab]", "|", *ODD, most=5
)
PATTERNS = soup(*"T*/()|,'\"\\ .[]0~=!{}-", "a", "v ~ '", "=~", "(?", "[*]", r"\Q", r"\u", *ODD, most=14)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | PATTERNS
TERMS = st.sampled_from(
    ["any", "error", "system", "block", "before_tool", "turn_end", "prompt", "Bash", "git push", "*"]
)
VALUES = st.recursive(
    SCALARS | TERMS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | WORDS, inner, max_size=4),
    max_leaves=10,
)


def quoted(text, mark="'"):
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


@given(PATTERNS)
def test_any_text_parses_or_is_refused_at_a_place_in_it(text):
    try:
        patterns.parse(text)
    except RuleError as error:
        assert (error.kind, bool(error.fix)) == ("InvalidPattern", True)
        assert 0 <= error.offset <= len(text)


@given(PATTERNS, PATTERNS, st.sampled_from("'\""))
def test_any_value_can_be_quoted(value, other, mark):
    loaded = load(rule(f"T(v = {quoted(value, mark)})"))
    assert names(loaded, tool="T", args={"v": value})
    assert bool(names(loaded, tool="T", args={"v": other})) == (other == value)


@given(soup("a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", ".", "é", "\n", most=6), soup(*"abc.é\n", most=6))
def test_globs_agree_with_fnmatch_where_both_have_the_syntax(glob, text):
    assert matchers.glob(glob)(text.encode()) == fnmatch.fnmatchcase(text, glob)


TESTS = st.one_of(
    st.tuples(st.sampled_from(["glob", "not_glob"]), GLOBS),
    st.tuples(st.sampled_from(["regex", "not_regex"]), REGEXES),
    st.tuples(st.sampled_from(["exact", "contains"]), WORDS),
)


@given(st.lists(TESTS, min_size=1, max_size=8), st.lists(WORDS, min_size=1, max_size=8))
def test_the_index_never_loses_a_match(tests, texts):
    loaded = load(*(rule(output={"content": {op: value}}) for op, value in tests))
    for text in texts + [value for _, value in tests] + [value.upper() for _, value in tests]:
        facts = Facts("after_tool", "T", text=text)
        assert loaded.index.matches(facts) == [each for each in loaded.rules if each.matches(facts)]
        assert all(each.matches(facts) == (not each.why_not(facts)) for each in loaded.rules)


REPEATING = soup(
    *"ab7|()[]?*+^", "{0}", "{1,2}", "(?i)", r"\x61", r"\141", r"\pL", r"\Qa|\E", r"\\", "[[:alpha:]]", most=7
)


@settings(max_examples=500)
@given(TESTS | st.tuples(st.just("regex"), REPEATING))
def test_a_result_that_a_rule_matches_holds_one_of_its_words(test):
    loaded = load(rule(output={"content": {test[0]: test[1]}}))
    short_texts = ["".join(letters) for length in range(4) for letters in product("abK7|\\", repeat=length)]
    for text in (test[1], test[1].upper(), *short_texts):
        if loaded.words is not None and text.isascii() and loaded.index.matches(Facts("after_tool", "T", text=text)):
            assert any(word.lower() in text.lower() for word in loaded.words)


@given(VALUES, st.sampled_from(["\n", ' // ], "\n', " /* , } */", "\r\n"]))
def test_comments_change_no_value_and_every_value_has_its_place(value, gap):
    document = Document(json.dumps([value], indent=1).replace("\n", gap))
    assert document.parse() == [value]
    span = document.spans[0,]
    assert Document(document.text[span.start : span.end]).parse() == value


@given(st.lists(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3), max_size=3))
def test_any_json_loads_or_is_refused_with_a_place(changes):
    text = json.dumps({"rules": [rule() | change for change in changes]}, indent=1)
    loaded = files.parse(text, "r.json", run_examples=True)
    assert loaded.errors or len(loaded.rules) == sum(change.get("enabled", True) for change in changes)
    assert all(problem.rule and str(problem).isprintable() for problem in loaded.problems)
    loaded.index.matches(Facts("after_tool", "Bash", {"command": "ls"}, text="{}"))


@given(soup('{"rules":[', *'{}[],:"\\ 1', '"rules"', '"a"', "//", "/*", "*/", "#", "null", "]}", *ODD, most=14))
def test_any_text_loads_or_is_refused(text):
    loaded = files.parse(text, "r.json")
    assert loaded.errors or len(files.parse(native.append(text, [rule()]), "r.json").rules) == 1


FRONT = soup(
    *("\nevent: ", "\npattern: ", "\nconditions:", "\n  - field: ", "\n    operator: ", "\n    pattern: ", "\n- "),
    *(
        "\nexclude_pattern: ",
        "\ntool_matcher: ",
        "\naction: block",
        "bash",
        "stop",
        "command",
        "transcript",
        "contains",
    ),
    *("not_", "|", '"', "\\", "(", "{", "}", "a:", ", pattern: ", " #", *ODD),
    most=16,
)


@given(FRONT)
def test_any_front_matter_gives_rules_or_an_error(front):
    loaded = files.parse(f"---{front}\n---\nm".replace("---", "---\n", 1), "h.md")
    assert bool(loaded.rules) != bool(loaded.errors)
    for when in ("before_tool", "turn_end"):
        loaded.index.matches(Facts(when, "Bash", {"command": "ls"}))
