"""Spans of tokenizers that change the text, on real files from the Hub."""

import json
import random
from functools import cache

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from tests import support
from tests.support import assert_spans_are_ordered, hard_text, hub_file, trimmed_span
from tokviz.core.tokenizer import About
from tokviz.formats.json_engine import COMPILES
from tokviz.formats.tokenizer_json import JsonTokenizer

pytestmark = pytest.mark.engine

BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"
XLM_ROBERTA, ROBERTA = "FacebookAI/xlm-roberta-base", "FacebookAI/roberta-base"
every_model = pytest.mark.parametrize("name", [BERT, T5, XLM_ROBERTA, ROBERTA])


def definition_of(name):
    return hub_file(name, "tokenizer.json").read_text(encoding="utf-8")


@cache
def tokenizer_of(name):
    text = definition_of(name)
    return JsonTokenizer(About(name, name), json.loads(text), text)


def cut(name, text):
    return [
        (token.entry.stored, text[token.start : token.end]) for token in tokenizer_of(name).tokenize(text)
    ]


def fuzzed_texts(count):
    chance = random.Random(1)
    parts = [*support.WORDS * 2, *support.EMOJI, *support.MARKS, *support.WHITE_SPACE, *[" "] * 40]
    parts += support.SPECIAL_TOKENS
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
    compared, wrong = 0, []
    for text in fuzzed_texts(500):
        result, expected = tokenizer_of(name).tokenize(text), oracle.encode(text)
        assert result.ids.tolist() == expected.ids
        for token, offsets in zip(result, expected.offsets, strict=True):
            # The library gives a space mark that it inserted the offsets of the next character.
            if token.entry.bytes.strip() and (span := trimmed_span(text, *offsets)):
                compared += 1
                if trimmed_span(text, token.start, token.end) != span:
                    wrong.append((text, token.entry.stored, (token.start, token.end), offsets))
    assert compared > 2000
    assert len(wrong) <= (0 if name == ROBERTA else 0.02 * compared), (len(wrong), compared, wrong[:20])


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


def test_what_the_normalizer_removes_is_reported():
    result = tokenizer_of(BERT).tokenize("a\0b \u200b")
    assert (result.erased.tolist(), result.dropped.tolist()) == ([1, 4], [])
