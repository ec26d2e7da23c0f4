"""Take out of an answer of `gh api` what nobody asks for. The rest stays the same JSON, to the letter."""

import re

from plugloom.shell import Command, Invocation

_STRING = r'"(?:[^"\\]|\\.)*+"'
# Each account comes with these links, which are its `url` and one more word.
_LINKS = re.compile(
    r'(?<=",)"(?:followers|following|gists|starred|subscriptions|organizations|repos|events|received_events)_url":'
    r'"https://[^"]+/users/[^"]+",'
)
_AVATAR = re.compile(r'("user":\{[^{}]*?)"avatar_url":"[^"]+","gravatar_id":"",')  # of the author of something
_SAME_LINKS = re.compile(r'(?<=",)"_links":\{(?:"\w+":\{"href":"[^"]+"\},?)+\},')  # each is in a field of its own too
_NO_REACTIONS = re.compile(r'(?<="reactions":\{)"url":"[^"]+",("total_count":0)(?:,"[\w+-]+":0)+')
_CODE_AROUND = re.compile(rf'(?<=",)"diff_hunk":{_STRING},')
_CHOOSES = {"--jq", "-q", "--template", "-t", "--header", "-H"}  # a header can ask for a file or a diff
_WRITES_A_COMMENT = re.compile(r"^body=|/pulls/\d+/comments/\d+/replies$")
_MAY_GO_WITH_IT = {"cd", "echo", "sleep"}


def is_all_api(commands: tuple[Command, ...]) -> bool:
    """Whether the output is GitHub's answers as they came, with no field chosen."""
    calls = [Invocation.of(command) for command in commands if not _goes_with_it(command)]
    return bool(calls) and all(map(_is_api, calls))


def without_noise(commands: tuple[Command, ...], text: str) -> str:
    """Whoever writes a review comment is answered with all the code that the thread is about."""
    text = _SAME_LINKS.sub("", _LINKS.sub("", text))
    text = _NO_REACTIONS.sub(r"\1", _AVATAR.sub(r"\1", text))
    left_out = ["routine links"]
    if all(any(map(_WRITES_A_COMMENT.search, command.argv)) for command in commands if command.program == "gh"):
        text, hunks = _CODE_AROUND.subn("", text)
        left_out += ["diff_hunk"] if hunks else []
    return f"[left out: {', '.join(left_out)}]\n{text}"


def _goes_with_it(command: Command) -> bool:
    """A `cat` of a here-document gives the comment's text."""
    return command.program in _MAY_GO_WITH_IT or (command.program == "cat" and command.input is not None)


def _is_api(call: Invocation) -> bool:
    return call.program == "gh" and call.operands[:1] == ("api",) and call.options.isdisjoint(_CHOOSES)
