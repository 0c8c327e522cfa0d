"""The rules by which classes of transformers cut text, as the parts of a tokenizer.json that go around a model."""

from collections.abc import Callable

from tokviz.formats.classes import Scheme
from tokviz.formats.config import Config
from tokviz.formats.hf.parts import byte_level, sequence_of, split_by
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import QWEN_PATTERN

WORD_END = "</w>"
_CLIP_PATTERN = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def bert_normalizer(config: Config) -> Json:
    return {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": bool(config.get("tokenize_chinese_chars", True)),
        "strip_accents": config.get("strip_accents"),
        "lowercase": bool(config.get("do_lower_case", True)),
    }


def _wordpiece(config: Config) -> Json:
    return {
        "normalizer": bert_normalizer(config),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def _gpt1(_config: Config) -> Json:
    return _wordpiece({}) | {"decoder": {"type": "BPEDecoder", "suffix": WORD_END}}


def _gpt2(config: Config) -> Json:
    splitter = byte_level(splits=True) | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    return {"pre_tokenizer": splitter, "decoder": byte_level(splits=True)}


def _qwen2(config: Config) -> Json:
    to_bytes = byte_level(splits=False) | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    return {
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": sequence_of([split_by({"Regex": QWEN_PATTERN}), to_bytes]),
        "decoder": byte_level(splits=True),
    }


def _clip(_config: Config) -> Json:
    one_space = {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "}
    words = split_by({"Regex": _CLIP_PATTERN}, "Removed") | {"invert": True}
    return {
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, one_space, {"type": "Lowercase"}]},
        "pre_tokenizer": sequence_of([words, byte_level(splits=True)]),
        "decoder": byte_level(splits=True),
    }


RULES_OF_SCHEME: dict[Scheme, Callable[[Config], Json]] = {
    Scheme.WORDPIECE: _wordpiece,
    Scheme.GPT1: _gpt1,
    Scheme.GPT2: _gpt2,
    Scheme.QWEN2: _qwen2,
    Scheme.CLIP: _clip,
}
