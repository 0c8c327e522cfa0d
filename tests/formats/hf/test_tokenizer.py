import json

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assert_spans_are_ordered, hard_text
from tokviz import TokvizError
from tokviz.core.alphabet import BYTE_ALPHABET, byte_piece
from tokviz.core.counter import About
from tokviz.core.display import is_whole_text
from tokviz.core.replay.model import Method
from tokviz.core.vocabulary import Kind
from tokviz.formats.hf.definition import read_definition
from tokviz.formats.hf.tokenizer import JsonTokenizer

pytestmark = pytest.mark.engine

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
WHITESPACE = {"type": "WhitespaceSplit"}


@pytest.fixture
def deepseek(load):
    return load("deepseek-v4")


def build(model, **parts):
    definition = {"version": "1.0", "added_tokens": [], "model": model, **parts}
    return JsonTokenizer(About("tiny", "tiny"), read_definition(json.dumps(definition).encode()) or definition)


def bpe(pieces, merges=(), **settings):
    vocab = {piece: index for index, piece in enumerate(pieces)}
    return {"type": "BPE", "vocab": vocab, "merges": list(merges), **settings}


def added(content, token_id, special):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": token_id, "content": content, "special": special, **flags}


def cut(result):
    return [(token.entry.stored, result.text[token.start : token.end]) for token in result]


def test_deepseeks_vocabulary(deepseek):
    entries = list(deepseek.vocabulary)
    whole = [entry.text for entry in entries if is_whole_text(entry.bytes)]
    assert len(entries) == 129_280  # 128,000 and 1,283 added tokens, of which three are among the 128,000.
    assert len(entries) - len(whole) == deepseek.vocabulary.is_fragment.sum() == 1_470
    assert len(list(filter(regex.compile("[\u4e00-\u9fff]").search, whole))) == 35_334
    assert deepseek.vocabulary.of_kind(Kind.BYTE).sum() == 256
    assert not deepseek.vocabulary.of_kind(Kind.UNKNOWN).any()


@pytest.mark.parametrize(("text", "ids"), [("你是谁?", [122294, 33]), ("a  b", [67, 223, 291])])
def test_deepseeks_ids(deepseek, text, ids):
    assert deepseek.tokenize(text).ids.tolist() == ids


def test_hello_takes_five_merges(deepseek):
    (word,) = deepseek.replay("你好")
    assert word.initial == [bytes([byte]) for byte in "你好".encode()]
    assert [step.rank for step in word.steps] == [98, 257, 545, 594, 30335]
    assert word.steps[-1] == (0, "你".encode(), "好".encode(), 30335)
    assert word.ids == [30594]


def test_added_tokens_are_always_matched_and_special_ones_on_request(deepseek):
    for text in ("<｜User｜>", "<think>"):
        assert [token.entry.kind for token in deepseek.tokenize(text, parse_special=False)] == [Kind.ADDED]
        assert [word.method for word in deepseek.replay(text, parse_special=False)] == [Method.LITERAL]
    assert deepseek.tokenize("<｜begin▁of▁sentence｜>").ids.tolist() == [0]
    assert 0 not in deepseek.tokenize("<｜begin▁of▁sentence｜>", parse_special=False).ids


def test_deepseek_splits_digits_then_chinese_then_the_rest(deepseek):
    assert [[piece.text for piece in stage.pieces] for stage in deepseek.stages("a b你好1234", True)] == [
        ["a b你好1234"],
        ["a b你好", "123", "4"],
        ["a b", "你好", "123", "4"],
        ["a", " b", "你好", "123", "4"],
    ]


@pytest.mark.parametrize("merge", ["a b", ["a", "b"]])
def test_both_ways_to_write_a_merge(merge):
    (word,) = build(bpe(["a", "b", "ab"], [merge])).replay("aab")
    assert (word.steps, word.ids) == ([(1, b"a", b"b", 0)], [0, 2])


def test_truncation_padding_and_dropout_are_off():
    tokenizer = build(
        bpe(["a", "b", "ab"], ["a b"], dropout=0.9),
        truncation={"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0},
        padding={
            "strategy": {"Fixed": 64},
            "direction": "Right",
            "pad_to_multiple_of": None,
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_token": "a",
        },
    )
    assert tokenizer.tokenize("ab" * 20).ids.tolist() == [2] * 20


def test_an_added_token_is_stored_literally():
    tokenizer = build(
        bpe(BYTE_ALPHABET),
        pre_tokenizer=BYTE_LEVEL,
        decoder=BYTE_LEVEL,
        added_tokens=[added("đem", 256, False)],
    )
    result = tokenizer.tokenize("ađemb")
    assert cut(result) == [("a", "a"), ("đem", "đem"), ("b", "b")]
    assert tokenizer.decode(result.ids) == "ađemb"


def test_bytes_that_the_vocabulary_lacks_are_reported():
    tokenizer = build(bpe([piece for piece in BYTE_ALPHABET if piece != "x"]), pre_tokenizer=BYTE_LEVEL)
    result = tokenizer.tokenize("axxb")
    assert cut(result) == [("a", "a"), ("b", "b")]
    assert result.dropped.tolist() == [1, 2]


def test_a_refused_file_is_one_message():
    with pytest.raises(TokvizError, match="tiny was refused by tokenizers"):
        build(bpe(["a"], ["a b"]))


def test_an_absurd_id_is_refused():
    with pytest.raises(TokvizError, match="4000000000"):
        build({"type": "BPE", "vocab": {"a": 4_000_000_000}, "merges": []})


LETTERS = ["<unk>", *"▁Helowrdth"]
MERGED, MERGES = ["ll", "el", "ell", "th", "the", "▁w"], ["e l", "l l", "el l", "t h", "th e", "▁ w"]
MARK_SPACES = {
    "type": "Sequence",
    "normalizers": [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    ],
}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
SHAPES = {
    "byte fallback": lambda: build(
        bpe([*LETTERS, *MERGED, *map(byte_piece, range(256))], MERGES, byte_fallback=True, unk_token="<unk>"),
        normalizer=MARK_SPACES,
    ),
    "fused unknown": lambda: build(
        bpe(LETTERS + MERGED, MERGES, unk_token="<unk>", fuse_unk=True), pre_tokenizer=METASPACE
    ),
    "no unknown": lambda: build(bpe(LETTERS + MERGED, MERGES), pre_tokenizer=WHITESPACE),
    "word endings": lambda: build(
        bpe(
            [*LETTERS, *(f"{letter}</w>" for letter in LETTERS[1:]), "th", "the</w>"],
            ["t h", "th e</w>"],
            unk_token="<unk>",
            end_of_word_suffix="</w>",
        ),
        pre_tokenizer=WHITESPACE,
    ),
    "whole words": lambda: build(bpe([*BYTE_ALPHABET, "Hello"], ignore_merges=True), pre_tokenizer=BYTE_LEVEL),
    "prefix space": lambda: build(
        bpe(BYTE_ALPHABET), normalizer={"type": "NFC"}, pre_tokenizer=BYTE_LEVEL | {"add_prefix_space": True}
    ),
    "word level": lambda: build(
        {"type": "WordLevel", "vocab": {"<unk>": 0, "the": 1, "world": 2}, "unk_token": "<unk>"},
        pre_tokenizer=WHITESPACE,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_kinds_of_model_have_spans_and_replay(shape):
    tokenizer = SHAPES[shape]()

    @given(hard_text, st.booleans())
    def check(text, parse_special):
        result = tokenizer.tokenize(text, parse_special=parse_special)
        assert_spans_are_ordered(result)
        assert [i for word in tokenizer.replay(text, parse_special) for i in word.ids] == result.ids.tolist()

    check()
