"""The regular expressions with which well-known tokenizers split a text into words."""

import json
from typing import Any

from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system.paths import resource

#: The patterns by name, and the well-known rank files. The table explains itself.
RANK_TABLE: dict[str, Any] = json.loads(resource("rank-files.json").read_bytes())
PATTERNS: dict[str, dict[str, Any]] = RANK_TABLE["patterns"]

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
R50K_PATTERN, LLAMA3_PATTERN, QWEN_PATTERN = (str(PATTERNS[name]["pattern"]) for name in ("gpt2", "llama3", "qwen"))
_DEEPSEEK_PATTERN = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"
)
_TEKKEN_PATTERN = str(PATTERNS["o200k"]["pattern"]).replace("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "").replace("{1,3}", "")
#: In these, a match that holds a letter ends before white space, ， and 。, and none looks back. See `core.segments`.
WORD_PATTERNS = frozenset(
    {GPT2_PATTERN, _DEEPSEEK_PATTERN, _TEKKEN_PATTERN, *(str(row["pattern"]) for row in PATTERNS.values())}
)
#: These only cut out digits, or Chinese and kana, and never take in any of those four.
RUN_PATTERNS = frozenset({r"\p{N}", r"\p{N}{1,3}", "[一-龥\u3040-ゟ゠-ヿ]+"})


class UnknownRanks(TokvizError):
    """A rank file that is none of the well-known ones, and so needs one of `PATTERNS`."""


def describe_pattern(pattern: str) -> str:
    if pattern == r"\p{N}{1,3}":
        return _("Set digits apart, three at a time")
    if pattern in (r"\p{N}", r"\p{N}+"):
        return _("Set digits apart")
    if pattern.startswith("[一-"):
        return (
            _("Set runs of Chinese, Japanese or Korean apart")
            if "가" in pattern
            else _("Set runs of Chinese and kana apart")
        )
    if r"\p{L" in pattern and r"\s" in pattern:
        return _("Split into words, punctuation and white space")
    return _("Split by a pattern")
