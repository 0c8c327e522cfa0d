"""A small corpus and small bases to extend. All text here is model-written."""

import json
import random
from functools import cache

from tokviz.analysis.extend.report import CODE, ENGLISH
from tokviz.analysis.training.spm import SentencePieceOptions, train_sentencepiece
from tokviz.core.alphabet import BYTE_ALPHABET

CHINESE = "白日 依山 黄河 入海 我们 今天 学习 分词 模型 朋友 一起 喝茶 窗外 下雨 慢慢 回家 ， 。 “好” 2024 token"
ASSAMESE = "অসমীয়া ভাষা আমি তুমি কিতাপ পঢ়োঁ নদী পানী ঘৰ ভাত খাওঁ আজি কালি ভাল মানুহ । token"


def lines_of(words, joiner, count=200):
    chance = random.Random(6)
    return [joiner.join(chance.choices(words.split(), k=12)) for _ in range(count)]


CHINESE_LINES, ASSAMESE_LINES = lines_of(CHINESE, ""), lines_of(ASSAMESE, " ")


@cache
def english_model(model_type="bpe", **keywords):
    """A SentencePiece model that is set up as LLaMA's is, unless `keywords` say otherwise."""
    settings = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    options = SentencePieceOptions(450, model_type, coverage=1.0)
    return train_sentencepiece((ENGLISH + CODE).split("\n"), options, hard_vocab_limit=False, **settings | keywords)


def write_model(folder, content=None, **config):
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.model").write_bytes(content or english_model())
    if config:
        (folder / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


def write_bytes_base(folder, more=(), added=(), **model):
    """The 256 bytes, the entries `more` with no merges, and then the special tokens `added`."""
    vocab = {stored: token_id for token_id, stored in enumerate([*BYTE_ALPHABET, *more])}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    definition = {
        "version": "1.0",
        "added_tokens": [{"id": len(vocab) + at, "content": text} | flags for at, text in enumerate(added)],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []} | model,
    }
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(definition), encoding="utf-8")
    return folder
