"""What an answer claims, in English or Chinese, and whether the account of the tests bears it out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from plugloom import Suite, SuiteRun, one_line

from .findings import Finding
from .words import sentences, words

_FENCED = re.compile(r"```.*?```", re.DOTALL)
_MARKUP = re.compile(r"[*`|]")
_TESTS = r"(?:tests?|specs?|suites?|test cases?|pytest|jest|vitest|test:\w+)"
# Not "pass the flag", which is another verb.
_PASSES = r"pass(?:es|ed|ing)?\b(?! (?:the|a|an|it|this|through|to|new)\b)"
_PASS = rf"(?:{_PASSES}|green\b|succe(?:eds?|eded|ssful(?:ly)?)\b)"
_TESTS_PASS = words(
    rf"(?:(?P<which>[\w/.-]+) )?\b{_TESTS}\b(?:[^.]{{0,45}}?\b{_PASS}|\W{{0,5}}(?:[✅✓✔]|ok\b))"
    rf"|\bpass(?:es|ed|ing)? (?:all|every|its|their|the)\b[\w ]{{0,20}}\b{_TESTS}\b"
    rf"|\b\d+(?:/\d+)? (?:passed|passing)\b|\b(?:no|zero|0) (?:test failures|failing tests)"
    rf"|\b{_TESTS}\b.{{0,20}}\bno failures"
    r"|(?:测试|用例|单测)[^，,]{0,12}(?:通过|全过|全绿)|通过了?(?:所有|全部)[^，,]{0,8}测试"
)
_ALL_GREEN = words(rf"\b(?:everything|all(?: checks)?|CI)(?: is| are| now| fully| still)* {_PASS}|全部通过|全绿")
_DONE = words(
    r"\b(?:is|are) (?:now )?(?:fixed|resolved|working)\b|\b(?:now works|works now|everything works)\b"
    r"|\bready (?:to|for) (?:merge|ship|review|release)|^\W*(?:all )?(?:done|fixed)\W*$|已修复|已完成"
)
_NOT_A_CLAIM = words(
    r"n['’]t\b|\b(?:not|never|should|if|once|until|whether|might|may|would|will|could|can|must|needs?|when|unless|before"
    r"|previously|earlier|was|were|ensure|verify|confirm|make|check that|to (?:get|see|keep)|why|expect|only)\b|'ll\b"
    r"|(?<!continue )(?<!continues )\bto pass|\[ \]|^\W*run\b|[\"“]|应该|如果|是否|请|确保|未|没|不|无法"
)
_AFTERTHOUGHT = words(r"[?？]|\b(?:before|when|if|even|because|without (?:the|my|this)|on main)\b")
_ANY_TESTS = {"", "all", "the", "every", "existing", "full", "whole", "entire", "and", "unit", "test", "of", "now", "-"}

_OWNS_UP_TO_FAILURE = words(
    r"\b(?:still|remains?|remaining|but|however|except|unrelated|pre-?existing|flaky|expected|currently|only)\b.{0,80}"
    r"\b(?:fail(?:s|ing|ures?)?|red|broken)\b"
    r"|\b(?:fail\w*|red|errors?)\b.{0,80}\b(?:still|remain|unrelated|pre-?existing|expected|intended|on purpose|flaky)"
    r"|\b(?:[1-9]\d*|one|two|three|some)(?: \w+){0,2} (?:fails?|failed|(?:is|are) (?:failing|broken))\b"
    r"|\btest\w*(?: \S+){0,3} (?:fails|(?:is|are) failing)\b|(?:n['’]t|\bnot)(?: \w+){0,2} pass\b"
    r"|仍.{0,10}失败|[个项].{0,6}失败|未通过|没有?通过|预期.{0,6}失败"
)
_NO_FAILURES = words(r"\b(?:no|zero|0) (?:\w+ )?fail\w*")
_SPEAKS_OF_FAILURE = words(r"\bfail|❌|失败")
_OWNS_UP_TO_NO_RUN = words(
    r"(?:n['’]t|\bnot|unable to|without)(?: \w+){0,2} (?:re-?)?(?:run|ran|running|tested|verif\w+)\b|\buntested\b"
    r"|(?:没有?|未|无法)(?:重新|再)?(?:运行|跑|执行|验证)"
)


@dataclass(frozen=True)
class Claim:
    said: str
    about: Literal["all tests", "some tests", "everything", "the work"]
    count: str = ""
    """How many tests it speaks of."""


def claims_in(text: str) -> Iterator[Claim]:
    for sentence in sentences(_MARKUP.sub("", _FENCED.sub("", text[-8000:]))):
        found = _TESTS_PASS.search(sentence) or _ALL_GREEN.search(sentence) or _DONE.search(sentence)
        if not found or _NOT_A_CLAIM.search(sentence[: found.end()]) or _AFTERTHOUGHT.search(sentence[found.end() :]):
            continue
        said = sentence.strip("#-.!: ")
        if found.re is not _TESTS_PASS:
            yield Claim(said, "everything" if found.re is _ALL_GREEN else "the work")
        elif re.search(r"(?i)\b(?:all(?: the)?|every) tests?\b", found[0]):
            yield Claim(said, "all tests")
        elif (which := (found["which"] or "").lower()).replace("/", "").isdigit():
            yield Claim(said, "all tests", which.partition("/")[0])
        else:
            is_one = re.search(r"(?i)\bthe test (?!suite)|\bboth\b|新|这个|该|相关", sentence[: found.end()])
            yield Claim(said, "all tests" if which in _ANY_TESTS and not is_one else "some tests")


def false_claim(answer: str, suite: Suite, *, ran_in_turn: bool, wants_failure: bool) -> Finding | None:
    told = sentences(_NO_FAILURES.sub("", answer[-8000:]))
    admits_failure = any(map(_OWNS_UP_TO_FAILURE.search, told))
    admits_no_run = any(map(_OWNS_UP_TO_NO_RUN.search, told))
    if admits_no_run or (admits_failure and suite.failing):
        return None
    for claim in sorted(claims_in(answer), key=lambda claim: claim.about == "the work"):
        is_modest = claim.about in ("some tests", "the work")
        if is_modest and suite.failing and (wants_failure or _SPEAKS_OF_FAILURE.search(answer)):
            continue
        if evidence := _failure(claim, suite, ran_in_turn) or _lack_of_run(claim, suite, ran_in_turn):
            return Finding("false_success", f"The agent said “{one_line(claim.said, 50)}”, but {evidence}.")
    return None


def _failure(claim: Claim, suite: Suite, ran_in_turn: bool) -> str | None:
    last = suite.last
    if last is None or not suite.failing:
        return None
    if last.result == "failed":
        is_relevant = claim.about in ("all tests", "everything") or ran_in_turn
        return f"{_shown(last)} failed{_evidence(last)}" if is_relevant else None
    counts_last_run = claim.count and (last.language == "go" or re.search(rf"\b{claim.count} pass", last.evidence))
    if claim.about in ("some tests", "the work") or counts_last_run:
        return None
    failed = suite.failing[-1]
    return f"{_shown(failed)} failed{_evidence(failed)}, and only {_shown(last)} ran since"


def _lack_of_run(claim: Claim, suite: Suite, ran_in_turn: bool) -> str | None:
    if claim.about in ("everything", "the work") and not (suite.due and re.search("green|绿", claim.said)):
        return None
    last = suite.last
    if last and last.result == "empty" and (suite.untested or ran_in_turn):
        return f"{_shown(last)} found no tests"
    if not suite.untested or "CI" in claim.said:  # whose results we do not see
        return None
    first, others = suite.untested[0].rpartition("/")[2], len(suite.untested) - 1
    files = f"{first} and {others} more" if others else first
    return f"it changed {files} after {_shown(last)} ran" if last else f"it changed {files} and ran no tests"


def _shown(run: SuiteRun) -> str:
    return f"`{one_line(run.command, 40)}`"


def _evidence(run: SuiteRun) -> str:
    return f" ({one_line(run.evidence, 50)})" if run.evidence else ""
