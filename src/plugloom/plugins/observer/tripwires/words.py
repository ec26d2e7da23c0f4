"""Plain help for reading prompts and answers."""

import re

_SENTENCE_END = re.compile(r"(?<=[.!?;？])(?<!/\.\.\.)\s+|[\n。！；]")
"""Not within `go test ./... passes`."""
_LONGEST_SENTENCE = 500
_SIMPLIFIED = str.maketrans(
    "測試過單綠敗沒無運執問題個請確應該刪異錯誤預驗證這關認", "测试过单绿败没无运执问题个请确应该删异错误预验证这关认"
)
"""The traditional characters among the words that are looked for."""


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def simplified(text: str) -> str:
    return text.translate(_SIMPLIFIED)


def sentences(text: str) -> list[str]:
    return [sentence[:_LONGEST_SENTENCE] for sentence in _SENTENCE_END.split(text) if sentence.strip()]
