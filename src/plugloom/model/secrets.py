"""Find keys, tokens and passwords in text: by a vendor's format, by the syntax around them, or by their name.

The time is linear in the text. Each pattern is bounded, or starts only where a run of its characters starts.
A possessive group ends in `|(?!)` where Python before 3.11.5 needs that: see tests/test_regexes.py.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from .secret_arguments import secret_arguments

MASK = "[masked]"
"""What stands in the place of a secret."""

Span = tuple[int, int]

# The detectors of detect-secrets that know a token by its own shape. Its others guess, or take quadratic time.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
# What that library lacks, model vendors above all, and tokens that another program has cut short.
_MORE_FORMATS = (
    r"(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|whsec_|ya29\.|GOCSPX-)[\w-]{16}",
    r"sk[-_](?=[\w-]*?(?:[\dA-Z]|[a-z]{16}))[\w-]{16}",
    r"(?:hf_|npm_|gsk_|xai-|pplx-|r8_|dop_v1_|shp(?:at|ss)_|lin_api_|ntn_|hvs\.|dapi)[A-Za-z\d]{24}",
    r"(?:AIza|pypi-AgE|nvapi-|dckr_pat_|AGE-SECRET-KEY-1)[\w-]{24}",
    r"eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}",
)
_WORD_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D|%20))"  # also after an escaped line break, = or space

_SYNTAXES = [
    re.compile(pattern)
    for pattern in (
        # A private key, to its last line or to where the text was cut.
        r"(?s)PRIVATE KEY(?: BLOCK)?-----(?=.{0,200}?[A-Za-z\d+/]{16})"
        r"(?P<secret>(?:(?!-----).|(?!))++(?=-----END)|[\s\w+/=\\]++)",
        # A URL's password, which may itself hold / or @, and a token in place of its user.
        r"""://[^\s:/"'\[]{0,100}:(?!\d+[/?#])(?P<secret>[^\s"'@]{1,500}+(?:@[^\s"'@/]{0,100}+)*)@""",
        r"://(?P<secret>[A-Za-z\d_]{24,}+)@",
        r"""(?i)\b(?:bearer|basic|token) (?=[\w.~+/-]{0,200}[\d=])(?P<secret>[\w.~+/-]{8,}+=*+)(?![\w/])""",
        r"""(?i)\bauthorization\\*["']?: *\\*["']?(?:bearer|basic|token) (?P<secret>[^\s"'\\]++)""",
        r"""(?i)\bcookie\\*["']?: *\\*["']?(?P<secret>[\w.-]{1,100}=[^\n"'\\]++)""",
        r"""\s(?:-u|--user)[ =]["']?(?!\d+:\d+\b)[\w.@-]{1,100}:(?P<secret>[^\s"']++)""",
        r"""\b(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?i:(?:with|encrypted|login) password)) '(?P<secret>[^\s']++)'""",
        r"(?i)<(?:password|passphrase|secret|api_?key)>(?P<secret>[^\s<]{1,500}+)</",
        # A .netrc, also with line numbers.
        r"""\bmachine \S{1,200}+[\s\d→]{1,40}+login \S{1,200}+[\s\d→]{1,40}+password (?P<secret>[^\s"'\\]++)""",
        # A variable of a Kubernetes container, also with line numbers.
        r"""\bname: \w{0,100}(?:PASSWORD|SECRET|TOKEN|API_KEY)[\s\d→]{1,60}+value: ["']?(?P<secret>[^\s"']++)""",
    )
]

_NAME = re.compile(
    r"""(?<![\w-])(?!(?<=---\ )PASS:)  # not the verdict on a Go test
    (?=[\w-]*?(?:key|token|secret|pass|pwd|credential|auth|sig))(?P<name>[\w-]++)
    (?:\\*["']\]?)?
    (?P<separator>[ \t]*+(?::=|=>|=(?!=)|:(?!:))[ \t]*+|[ \t]++)""",
    re.IGNORECASE | re.VERBOSE,
)
_VALUE = re.compile(
    r"""(?P<quote>\\{0,7}["'`])(?P<quoted>(?:\\\\(?P=quote)|(?!(?P=quote))\\?.|(?!))*+)
    | (?P<bare>(?:(?!\\[nr"']|[,;&](?:\s|$|&|[\w-]{1,50}=))[^\s"'`]|(?!))++)""",
    re.VERBOSE,
)
_LONGEST_JUDGED = 200

_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD_NAME = re.compile(r"(?:passw(?:or)?d|passphrase)\b|\w (?:pass|pwd)\b")
_SECRET_NAME = re.compile(
    r"(?:secret|token|\bcredentials?)\b"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing) ?key\b"
)
_DOUBTFUL_NAME = re.compile(r"\b(?:key|keys|secrets|pass|pwd|auth|authorization|sig|signature)\b")
# `TOKEN_FILE` and `password_length` are about a secret, and hold none.
_ABOUT_A_SECRET = re.compile(
    r"\b(?:public|no)\b|\b(?:file|path|dir|name|id|ur[il]|endpoint|env|var|type|kind|field|header|prefix|stdin"
    r"|count|limit|budget|usage|len|length|size|ttl|expiry|timeout|policy|provider|helper|ref|error"
    r"|method|hint|source|pattern)$"
)

_PLACEHOLDER = re.compile(r"\[masked\]|\$[({]|\$[A-Za-z_]\w*(?:$|/)|\{\{|\{[\w.]*\}|<[\w -]+>|%s$|\*+$|\.\.\.|…|\s|$")
_CODE = re.compile(
    r"""[-(\[{<>|=*&!]+(?:[A-Za-z_]*\W*)$  # an operator or a bracket
    | [A-Za-z_][\w.:?]*[(\[<]  # a call, an index or a generic type
    | (?:Uint8Array|vec!\[.*)\W*$  # how TypeScript and Rust hold a key's bytes
    | [A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+\W*$  # an attribute
    | \[?[A-Za-z_.]+(?:[)\]}:,]+$|[()]+[.\d])  # a last argument
    | _*[a-z]+(?:_[a-z]+)+$ | [A-Z]+(?:_[A-Z]+)+$ | token$ | password$ | value$  # a variable
    | (?i:none|null|nil|undefined|true|false|yes|no|str|string|bytes|int|number|bool|boolean|any|await|new)\W*$""",
    re.VERBOSE,
)


def mask_secrets(text: str) -> str:
    """Text with what looks like a key, token or password replaced by `[masked]`. Mask first, and cut afterwards."""
    kept = []
    position = 0
    for start, end in find_secrets(text):
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])


def find_secrets(text: str) -> list[Span]:
    """The start and end of everything that looks like a key, token or password, in order and without overlaps."""
    spans: list[Span] = []
    for start, end in sorted([*_by_format(text), *_by_syntax(text), *_by_name(text)]):
        if spans and start <= spans[-1][1]:
            earlier_start, earlier_end = spans.pop()
            start, end = earlier_start, max(end, earlier_end)
        spans.append((start, end))
    return spans


def _by_format(text: str) -> Iterator[Span]:
    for found in _formats().finditer(text):
        yield found.span()


@cache
def _formats() -> re.Pattern[str]:
    """Made on first use, since importing the library takes a tenth of a second."""
    patterns = list(_MORE_FORMATS)
    for module, name in _DETECTORS.items():
        detector = getattr(import_module(f"detect_secrets.plugins.{module}"), name)
        for pattern in detector.denylist:
            flags = "i" if pattern.flags & re.IGNORECASE else ""
            patterns.append(f"(?{flags}:{pattern.pattern})")
    return re.compile(rf"{_WORD_START}(?:{'|'.join(patterns)})[\w-]*", re.ASCII)


def _by_syntax(text: str) -> Iterator[Span]:
    matches = [found for syntax in _SYNTAXES for found in syntax.finditer(text)]
    for found in (*matches, *secret_arguments(text)):
        if not _PLACEHOLDER.match(found["secret"].lstrip()):
            yield found.span("secret")


def _by_name(text: str) -> Iterator[Span]:
    position = 0
    while named := _NAME.search(text, position):
        position = named.end()
        start_of_value = _VALUE.match(text, position, position + _LONGEST_JUDGED)
        if not start_of_value or not _holds_a_secret(named["name"], named["separator"], start_of_value):
            continue
        value = _VALUE.match(text, position) or start_of_value
        yield value.span("quoted" if value["quote"] else "bare")
        position = value.end()


def _holds_a_secret(name: str, separator: str, found: re.Match[str]) -> bool:
    """The less the name and the syntax say, the more the value itself must look like a secret."""
    value = found["bare"] or found["quoted"]
    words = " ".join(_NAME_WORDS.findall(name)).lower()
    if _PLACEHOLDER.match(value) or _ABOUT_A_SECRET.search(words):
        return False
    is_setting = name.startswith("-") or (name.isupper() and separator == "=")  # as a shell writes one
    if found["bare"] and not is_setting and (_CODE.match(value) or value.lower() == name.lower()):
        return False

    is_password = bool(_PASSWORD_NAME.search(words))
    is_key_variable = is_setting and name.isupper() and " key" in words
    if not (is_password or is_key_variable or _SECRET_NAME.search(words)):
        return bool(_DOUBTFUL_NAME.search(words)) and _looks_random(value, shortest=16)
    if name.startswith("-"):
        return not value.startswith("-")
    if separator.isspace():
        is_prose = " " not in words
        return _looks_random(value, shortest=16 if is_prose else 8)
    if is_password:
        return True
    if found["quote"] or separator == "=":
        return len(value) >= 4 and not (value.isdigit() and len(value) < 8)
    return _looks_random(value, shortest=6)


def _looks_random(value: str, shortest: int) -> bool:
    """Whether a value is unlike a word, an identifier or a path."""
    if len(value) < shortest or re.search(r"\s|^[~.]*/[a-z]+/|://|=/|\.[a-z]{1,4}$", value):
        return False
    has_digits_and_letters = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    changes_of_case = len(re.findall(r"[a-z][A-Z]", value))
    return bool(has_digits_and_letters) or changes_of_case > 4 or (len(value) >= 32 and value.isalpha())
