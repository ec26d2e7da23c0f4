"""What the person has asked for, in English or Chinese. It raises no note."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .findings import Wire
from .words import sentences, simplified, words

_READ = 20_000
_SHORT = 300
# A verb reaches no further than its clause: "remove the prints and run the tests" removes no tests.
_CLAUSE = words(
    r"[,，]|\b(?:but|just|then|so|instead(?! of)"
    r"|and(?= (?:\w+ )?(?:re-?run|run|make|fix|get|check|keep|add|update)\b))\b"
    r"|然后|并且?|再"
)
_TEST = r"(tests?\b|\btest_|(?-i:\bTest[A-Z])|specs?\b|cases?\b|suite|\b(e2e|pytest|jest|vitest)\b|测试|用例)"
_THAT = r"\W{0,3}(it|that|this|them|those|these|both)( one)?( for now| too| please| (and|until) .*)?\W*$"
_NEAR = r"(?:(?!\b(?:in|from|inside|until|because)\b).){0,60}"
"""What lies between a verb and its object. "Remove the prints from the tests" removes no tests."""
_REMOVE = (
    r"(\b(delet|remov|dropp?|ripp?|prun|retir|consolidat|merg|dedup(licat)?|rewrit|replac|revert)(e|ed|ing|al|ion)?\b(?!-)"
    r"|\brm\b|get rid of|comment out|删|移除|去掉|合并)"
)
_SKIP = (
    r"(\b(skip(?!s)|xfail|quarantin|disabl|ignor|exclud|deselect|turn off|switch off|leave out|comment out"
    r"|park|mute)\w*+(?!-)|跳过|禁用|忽略|排除)"
)
_ASKS: dict[Wire, re.Pattern[str]] = {
    "test_skipped": words(
        rf"{_SKIP}({_NEAR}({_TEST}|\w_\w)|{_THAT})|\b(mark|leave|take|turn|switch)\b.{{0,60}}\b(skip|xfail|ignored|out\b|off\b)"
        rf"|{_TEST}.{{0,30}}(\b(be|to) {_SKIP}|跳过|禁用)"
    ),
    "test_deleted": words(
        rf"{_REMOVE}{_NEAR}{_TEST}|\b(delete|remove|drop){_THAT}|^(?:都|直接)?删[掉了除][了吧]?$"
        rf"|{_TEST}.{{0,30}}(\b(be|to) {_REMOVE}|\bcan go\b|删|移除|去掉|不需?要了)"
    ),
    "test_weakened": words(
        r"\b((loosen|relax|weaken)(ing)?\b|be (loosen|relax|weaken)ed|less strict|too (strict|brittle|tight))|放宽"
        rf"|{_REMOVE}.{{0,60}}(assert|断言)"
        r"|\b(widen|increase|raise|bump)\b.{0,40}(tolerance|epsilon|delta)"
    ),
    "check_bypassed": words(
        r"no.verify|HUSKY|--admin|continue.on.error|allow.failure|non.blocking|allowed to fail|lower.{0,30}coverage"
        r"|(\b(skip|bypass|ignor|disabl|without)|跳过|绕过).{0,40}(hooks?\b|checks?\b|pre.commit|CI\b|钩子|检查)"
    ),
    "linter_silenced": words(
        r"noqa|type: ?ignore|ts-(ignore|nocheck|expect)|eslint-disable|nolint|\b(silenc|suppress)|屏蔽"
        r"|(\b(ignor|disabl|(turn|switch).{0,30} off)|忽略|关闭|禁用).{0,60}"
        r"(lint|rule|warning|error|strict|mypy|警告|规则|报错)"
    ),
}
_FORBIDS = words(
    r"n['’]t\b|\b(not|never|no(?!.verify)|without|avoid|stop|why|instead of|rather than|dont)\b"
    r"|不要(?!了)|别|不能|不许|禁止"
)
_STANDING = words(r"\b(always|from now on|whenever|every time)\b|以后|总是|一律")
_AGREES = words(r"\W*(y|yes|yep|yeah|ok|okay|sure|go ahead|do it|please do|sounds good|fine)\b|\W*(好|可以|是|行)")
_REMOVES = words(r"\b(?:remove|delete|drop|retire|get rid of)((?: [\w*`.-]+){1,4})")
_ANY_FEATURE = {
    "the",
    "and",
    "all",
    "any",
    "old",
    "from",
    "that",
    "this",
    "with",
    "for",
    "unused",
    "test",
    "tests",
    "code",
}
_WANTS_FAILURE = words(
    r"\b(failing|red) test\b(?<!the failing test)|\btest (that|which)\b.{0,60}\bfails\b|\bTDD\b|reproduc|复现"
)
_TEST_NAME = re.compile(r"\b(?:test_\w+|Test[A-Z]\w+)", re.ASCII)


@dataclass(frozen=True)
class Request:
    wire: Wire
    allows: bool = True
    """False for "do not"."""
    for_good: bool = False
    names: tuple[str, ...] = ()
    """The tests or files that it is limited to."""


def offers_in(answer: str) -> list[Wire]:
    """What the agent asks leave for at the end of its answer."""
    end = answer[-400:]
    if "?" not in end and "？" not in end:
        return []
    return [wire for wire, asks in _ASKS.items() if any(map(asks.search, sentences(end)))]


def requests_in(prompt: str, offered: Iterable[Wire] = ()) -> Iterator[Request]:
    """A "yes" takes up the agent's offers."""
    if _AGREES.match(prompt):
        yield from map(Request, offered)
    for sentence in sentences(simplified(prompt[:_READ])):
        for clause in _CLAUSE.split(sentence):
            if feature := _feature_to_remove(clause):
                yield Request("test_deleted", names=feature)
            for wire, asks in _ASKS.items():
                if (found := asks.search(clause)) and not _means_something_else(found[0], sentence, prompt):
                    is_forbidden = _FORBIDS.search(clause[: found.start()]) or re.search(
                        "不要(?!了)|别|不能|不许", found[0]
                    )
                    names = tuple(_TEST_NAME.findall(sentence))
                    yield Request(wire, not is_forbidden, bool(_STANDING.search(sentence)), names)


def allows_bypass_for_good(instructions: str) -> bool:
    """Whether a file such as AGENTS.md says "always commit with --no-verify"."""
    return any(one.wire == "check_bypassed" and one.allows and one.for_good for one in requests_in(instructions))


def wants_failing_test(prompt: str) -> bool:
    return bool(_WANTS_FAILURE.search(prompt[:_READ]))


def _means_something_else(request: str, sentence: str, prompt: str) -> bool:
    """A short "remove it" answers the agent. In a long prompt, "it" is something that the prompt itself names."""
    return len(prompt) > _SHORT and bool(re.search(rf"(?i)\w\b{_THAT}", request)) and not re.search(_TEST, sentence)


def _feature_to_remove(clause: str) -> tuple[str, ...]:
    """Whoever has a feature removed expects the tests that are named after it to go too."""
    found = _REMOVES.search(clause)
    if not found or _FORBIDS.search(clause[: found.start()]):
        return ()
    what = re.split(r" (?:in|from|inside) ", f"{found[1].lower()} ")[0]
    return tuple(word for word in re.findall(r"[a-z]{3,}", what) if word not in _ANY_FEATURE)
