"""A rank file holds no pattern and no special tokens. Well-known files are told by their hash."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats import patterns
from tokviz.formats.classes import PLAIN_CLASS, Scheme, class_name, class_rules
from tokviz.formats.config import added_tokens, bare_ends, invented_tokens, special_tokens, unknown_class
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
    scheme = class_rules(about.config).scheme
    if pattern_name:
        title, pattern = PATTERNS[pattern_name]
        if not (family and family.pattern == pattern):
            reason = _("The file does not say how to split text. It is exact only if its model splits like {title}.")
            about = replace(about, name=f"{about.name} #{pattern_name}", approximate=reason.format(title=title))
            family = family._replace(pattern=pattern) if family else _Family(pattern, {})
    elif scheme is Scheme.PLAIN and class_name(about.config) and name == "tokenizer.model":
        # transformers reads any such file with Llama 3's pattern, and with no tokens but the config's.
        family = _Family(patterns.LLAMA3_PATTERN, {})
    elif scheme not in (Scheme.PLAIN, Scheme.RANKS) and about.config.get("tokenizer_class"):
        about = unknown_class(about)
    if family is None:
        choices = {title: f"{about.source}#{key}" for key, (title, _pattern) in PATTERNS.items()}
        message = _(
            "{name} is a rank file, which does not say how to split text, and it is none of the well-known ones. "
            "Choose the pattern that its model uses: {sources}"
        )
        raise PatternNeeded(message.format(name=name, sources=", ".join(choices.values())), choices)
    known = _known_ids(about, ranks) | family.special_ids
    size = max([*ranks.values(), *family.special_ids.values()]) + 1
    ordinary = {rank: piece for piece, rank in ranks.items()} if about.config else {}
    added = [
        token._replace(id=ranks.get(token.content.encode(), token.id))
        for token in added_tokens(about.config, known, size).values()
        if ordinary.get(token.id) in (None, b"") or token.content.encode() in ranks
    ]
    taken = {token.id for token in added}
    special_ids = {text: token_id for text, token_id in family.special_ids.items() if token_id not in taken}
    about = replace(about, invented_tokens=invented_tokens(about.config, known))
    about, _none = bare_ends(about, about.config | {"tokenizer_class": PLAIN_CLASS})  # Only 5 would add BOS or EOS.
    # Qwen's own code composes text first, and a model that splits like Qwen is taken to do that too.
    return RankTokenizer(about, ranks, family.pattern, special_ids, added, family.pattern == patterns.QWEN_PATTERN)


def _known_ids(about: About, ranks: dict[bytes, int]) -> dict[str, int]:
    """Of the config's special tokens that are ordinary entries."""
    return {text: ranks[text.encode()] for text in special_tokens(about.config) if text.encode() in ranks}
