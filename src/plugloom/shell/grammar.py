"""tree-sitter-bash, made safe for any text: its scanner is C code that runs inside the host."""

import re
import time
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_CHUNK = 256
# Finishing a broken pipeline takes time quadratic in its length, after the last read.
_MAX_PIPES = 300
# The scanner keeps open here-documents in 1,024 bytes, and aborts the process when it overruns them.
_HEREDOC_ROOM = 900
_HEREDOC = re.compile(r"""<<(?=(-?\s*(?:'(?:\\.|[^'\\\n])*|"(?:\\.|[^"\\\n])*|(?:\\.|[^\s\\])*)))""", re.DOTALL)
# The scanner indexes C tables by code point, takes \r for a space, and joins a line that starts with a backslash
# to the one before. To bash these are all just part of a word. The backslash of <<\EOF has to stay.
# It also starts a comment in the middle of a word that was continued on the next line.
_JUST_TEXT = re.compile(r"\\\n#|(<<-? ?\\\w|\\['\n])|\\.|[^\t\n -~]+")


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def syntax_tree(text: str, deadline: float) -> tuple["Node", bool]:
    """The root node, whose offsets count characters of `text`, and whether it covers the text faithfully.

    `deadline` is in thread CPU time, so a busy machine does not change the answer.
    """
    from tree_sitter import Parser

    masked = _JUST_TEXT.sub(lambda match: match[1] or "_" * len(match[0]), text)
    *piped, rest = masked.split("|", _MAX_PIPES)
    whole = "|" not in rest and "\\\n#" not in text
    source = bytearray("|".join([*piped, rest.replace("|", ";")]), "ascii", "replace")
    room = _HEREDOC_ROOM
    for match in _HEREDOC.finditer(masked):
        room -= len(match[1]) + 8
        if room < 0:
            source[match.start() :] = source[match.start() :].replace(b"<<", b"__")
            whole = False
            break

    def read(offset: int, _point: object) -> bytes:
        nonlocal whole
        if time.thread_time() > deadline:
            whole = False
            return b""
        return bytes(source[offset : offset + _CHUNK])

    root = Parser(_language()).parse(read).root_node
    return root, whole and not root.has_error
