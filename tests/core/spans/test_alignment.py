"""Spans of tokenizers that change the text, on real files from the Hub."""

import json
import random
from functools import cache

import pytest
import regex
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from tests import support
from tests.support import assert_spans_are_ordered, hard_text, hub_file
from tokviz.core.counter import About
from tokviz.core.spans import alignment
from tokviz.formats.hf.engine import COMPILES
from tokviz.formats.hf.tokenizer import JsonTokenizer

pytestmark = pytest.mark.engine

BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"
XLM_ROBERTA, ROBERTA = "FacebookAI/xlm-roberta-base", "FacebookAI/roberta-base"
every_model = pytest.mark.parametrize("name", [BERT, T5, XLM_ROBERTA, ROBERTA])


def definition_of(name):
    return hub_file(name, "tokenizer.json").read_text(encoding="utf-8")


@cache
def tokenizer_of(name):
    text = definition_of(name)
    return JsonTokenizer(About(name, name), json.loads(text))


def cut(name, text):
    return [(token.entry.stored, text[token.start : token.end]) for token in tokenizer_of(name).tokenize(text)]


def fuzzed_texts(count):
    chance = random.Random(1)
    parts = [*support.WORDS * 2, *support.EMOJI, *support.MARKS, *support.WHITE_SPACE, *[" "] * 40]
    parts += support.SPECIAL_TOKENS
    # After a control character that SentencePiece's table removes, the library's own offsets can be one off.
    parts = [part for part in parts if part not in ("\v", "\x1b", "\x1c")]
    return ["".join(chance.choices(parts, k=chance.randint(1, 12))) for _text in range(count)]


@every_model
@given(text=hard_text, add_special=st.booleans(), parse_special=st.booleans())
def test_spans_are_ordered_and_inside_the_text(name, text, add_special, parse_special):
    result = tokenizer_of(name).tokenize(text, add_special, parse_special)
    assert_spans_are_ordered(result)
    assert all(result.is_inserted(index) for index in range(len(result)) if index not in result.body)


@every_model
@given(text=hard_text, parse_special=st.booleans())
def test_every_replay_ends_in_the_engines_ids(name, text, parse_special):
    tokenizer = tokenizer_of(name)
    replayed = [token_id for word in tokenizer.replay(text, parse_special) for token_id in word.ids]
    assert replayed == tokenizer.tokenize(text, False, parse_special).ids.tolist()


@every_model
@pytest.mark.skipif(COMPILES, reason="only tokenizers 0.23 gives offsets; packaging/dev.py test runs it too")
def test_spans_agree_with_the_librarys_offsets(name):
    oracle = tokenizers.Tokenizer.from_str(definition_of(name))

    @cache
    def is_solid(character):
        """Marks may fall on either side of an edge, and so may whatever the normalizer reads as a space."""
        form = oracle.normalizer.normalize_str(character) if oracle.normalizer else character
        return bool(form.strip()) and not regex.search(r"\p{M}", form)

    def solid(text, start, end):
        return [point for point in range(start, end) if is_solid(text[point])]

    compared, wrong = 0, []
    for text in fuzzed_texts(500):
        result, expected = tokenizer_of(name).tokenize(text), oracle.encode(text)
        assert result.ids.tolist() == expected.ids
        for token, offsets in zip(result, expected.offsets, strict=True):
            # The library gives a space mark that it inserted the offsets of the next character.
            if token.entry.bytes.strip():
                compared += 1
                if solid(text, token.start, token.end) != solid(text, *offsets):
                    wrong.append((text, token.entry.stored, (token.start, token.end), offsets))
    assert compared > 2000
    # T5 cuts ½ into three tokens; under a mark, the library gives two of them the mark alone.
    assert len(wrong) <= (0.001 * compared if name == T5 else 0), wrong


@every_model
def test_slices_change_nothing(name, monkeypatch):
    def spans(text):
        result = tokenizer_of(name).tokenize(text)
        return [each.tolist() for each in (result.starts, result.ends, result.dropped, result.erased)]

    texts = fuzzed_texts(100)
    whole = list(map(spans, texts))
    monkeypatch.setattr(alignment, "_SLICE", 2)
    assert list(map(spans, texts)) == whole


def test_case_accents_and_unknown_words():
    assert cut(BERT, " Héllo,  a😀b 你 tokenizers") == [
        ("[CLS]", ""),
        ("hello", "Héllo"),
        (",", ","),
        ("[UNK]", "a😀b"),
        ("[UNK]", "你"),
        ("token", "token"),
        ("##izer", "izer"),
        ("##s", "s"),
        ("[SEP]", ""),
    ]


def test_a_space_mark_covers_a_real_space_and_nothing_otherwise():
    assert cut(T5, "你好 ﬁne") == [("▁", ""), ("<unk>", "你好"), ("▁fine", " ﬁne"), ("</s>", "")]


def test_white_space_beyond_ascii_separates_unknown_tokens():
    assert [text for stored, text in cut(T5, "你\x85好[a") if stored in ("<unk>", "[")] == ["你", "好", "["]


def test_a_joiner_keeps_a_letter_and_its_mark_apart():
    assert cut(XLM_ROBERTA, "a\u0308\u200db")[1:3] == [("▁a", "a"), ("\u0308", "\u0308")]


def test_a_removed_first_character_shifts_nothing():
    assert cut(T5, "\x1bthe end")[:2] == [("▁the", "the"), ("▁end", " end")]


def test_what_the_normalizer_removes_is_reported():
    result = tokenizer_of(BERT).tokenize("a\0b \u200b")
    assert (result.erased.tolist(), result.dropped.tolist()) == ([1, 4], [])
