"""A rank file holds no pattern and no special tokens. Well-known files are told by their hash."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import About, Tokenizer
from tokviz.formats import patterns
from tokviz.formats.config import added_tokens
from tokviz.formats.ranks.file import parse_ranks, write_ranks
from tokviz.formats.ranks.openai_table import ENCODINGS
from tokviz.i18n import _

#: What may follow `#` in a source, with a title for people and the pattern.
PATTERNS = {
    "o200k": ("GPT-4o (o200k_base)", patterns.O200K_PATTERN),
    "cl100k": ("GPT-4 (cl100k_base)", patterns.CL100K_PATTERN),
    "gpt2": ("GPT-2 (r50k_base)", patterns.R50K_PATTERN),
    "llama3": ("Llama 3", patterns.LLAMA3_PATTERN),
    "qwen": ("Qwen", patterns.QWEN_PATTERN),
}


class PatternNeeded(TokvizError):
    """`choices` maps a title for people to the source that opens the file with that pattern."""

    def __init__(self, message: str, choices: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or {}


class _Family(NamedTuple):
    pattern: str
    special_ids: dict[str, int]


def _numbered(first: int, names: list[str]) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, first)}


def _families() -> dict[str, _Family]:
    """By the SHA-256 of the file."""
    reserved = [f"reserved_special_token_{number}" for number in range(246)]
    llama = ["begin_of_text", "end_of_text", *reserved[:2], "finetune_right_pad_id", "step_id", "start_header_id"]
    llama += ["end_header_id", "eom_id", "eot_id", "python_tag", "image", *reserved[2:]]
    qwen = ["endoftext", "im_start", "im_end", *(f"extra_{number}" for number in range(205))]
    openai = [ENCODINGS[name] for name in ("o200k_base", "cl100k_base", "p50k_base", "r50k_base")]
    return {encoding.file.sha256: _Family(encoding.pattern, encoding.special_ids) for encoding in openai} | {
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55": _Family(
            patterns.LLAMA3_PATTERN, _numbered(128000, llama)
        ),
        "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186": _Family(
            patterns.QWEN_PATTERN, _numbered(151643, qwen)
        ),
    }


def open_ranks(data: bytes, name: str, about: About, pattern_name: str) -> Tokenizer:
    """With a `pattern_name`, `about.source` already ends in it."""
    from tokviz.formats.ranks.engine import RankTokenizer

    ranks, families = parse_ranks(data, name), _families()
    family = families.get(hashlib.sha256(data).hexdigest())
    family = family or families.get(hashlib.sha256(write_ranks(ranks)).hexdigest())
    if pattern_name:
        title, pattern = PATTERNS[pattern_name]
        if not (family and family.pattern == pattern):
            reason = _("The file does not say how to split text. It is exact only if its model splits like {title}.")
            about = replace(about, name=f"{about.name} #{pattern_name}", approximate=reason.format(title=title))
            family = family._replace(pattern=pattern) if family else _Family(pattern, _config_ids(about, ranks))
    if family is None:
        choices = {title: f"{about.source}#{key}" for key, (title, _pattern) in PATTERNS.items()}
        message = _(
            "{name} is a rank file, which does not say how to split text, and it is none of the well-known ones. "
            "Choose the pattern that its model uses: {sources}"
        )
        raise PatternNeeded(message.format(name=name, sources=", ".join(choices.values())), choices)
    return RankTokenizer(about, ranks, family.pattern, family.special_ids)


def _config_ids(about: About, ranks: dict[bytes, int]) -> dict[str, int]:
    taken = set(ranks.values())
    return {
        token.content: token.id for token in added_tokens(about.config, {}, max(taken) + 1) if token.id not in taken
    }
