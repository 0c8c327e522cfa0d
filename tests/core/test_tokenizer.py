"""What every catalog tokenizer promises. All of them keep the text as it is."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import OPENAI_ENCODINGS, assert_tokens_spell_the_text, hard_text, pieces_after_steps
from tokviz import TokvizError

DEEPSEEK = pytest.param("deepseek-v4", marks=pytest.mark.engine)
every_tokenizer = pytest.mark.parametrize("name", [DEEPSEEK, *OPENAI_ENCODINGS])
both_engines = pytest.mark.parametrize("name", [DEEPSEEK, "cl100k_base"])


@pytest.fixture
def tokenizer(load, name):
    return load(name)


def assert_replay_is_true(tokenizer, text, parse_special=True):
    result = tokenizer.tokenize(text, False, parse_special)
    words = tokenizer.replay(text, parse_special)
    assert [token_id for word in words for token_id in word.ids] == result.ids.tolist()
    assert "".join(text[word.start : word.end] for word in words) == text
    for word in words:
        assert b"".join(word.initial) == text[word.start : word.end].encode()
        assert pieces_after_steps(word) == [tokenizer.vocabulary[token_id].bytes for token_id in word.ids]


@every_tokenizer
@given(text=hard_text, parse_special=st.booleans())
def test_spans_cover_the_text_and_decoding_gives_it_back(tokenizer, text, parse_special):
    result = tokenizer.tokenize(text, parse_special=parse_special)
    assert_tokens_spell_the_text(result)
    assert {point for token in result for point in range(token.start, token.end)} == set(range(len(text)))
    assert tokenizer.decode(result.ids) == text
    assert tokenizer.count(text, parse_special=parse_special) == len(result)
    assert result.byte_count == len(text.encode())


@every_tokenizer
@given(text=hard_text, parse_special=st.booleans())
def test_every_replay_ends_in_the_engines_ids(tokenizer, text, parse_special):
    assert_replay_is_true(tokenizer, text, parse_special)


@both_engines
@given(text=hard_text.filter(bool), data=st.data())
def test_a_selection_finds_the_tokens_that_it_touches(tokenizer, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    result = tokenizer.tokenize(text)
    touched = [index for index, token in enumerate(result) if token.start < end and token.end > start]
    found = result.overlapping(start, end)
    assert list(found) == touched
    assert result.extent(found) == (result[touched[0]].start, result[touched[-1]].end)


@every_tokenizer
def test_empty_text(tokenizer):
    result = tokenizer.tokenize("")
    assert (len(result), list(result), tokenizer.count(""), tokenizer.replay("")) == (0, [], 0, [])
    assert tokenizer.decode(result.ids) == ""


@both_engines
def test_nul_is_an_ordinary_character(tokenizer):
    assert tokenizer.decode(tokenizer.tokenize("\0a\0\0b").ids) == "\0a\0\0b"
    assert_replay_is_true(tokenizer, "\0a\0\0b")


@both_engines
def test_lone_surrogates_are_replaced_and_offsets_stay_the_callers(tokenizer):
    text = "a\ud800 b\udfff"
    result = tokenizer.tokenize(text)
    assert result.ids.tolist() == tokenizer.tokenize("a\ufffd b\ufffd").ids.tolist()
    assert result.ends[-1] == len(text)
    assert tokenizer.count(text) == len(result)
    assert [token_id for word in tokenizer.replay(text) for token_id in word.ids] == result.ids.tolist()


@both_engines
def test_a_word_of_100_000_characters_replays(tokenizer):
    word = "".join(random.Random(1).choices("etaoinshr", k=100_000))
    assert_replay_is_true(tokenizer, word)


@both_engines
def test_results_cannot_be_changed(tokenizer):
    result = tokenizer.tokenize("a b")
    for array in (result.ids, result.starts, result.ends):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@both_engines
def test_decode_takes_any_integers_and_names_the_first_missing_one(tokenizer):
    ids = tokenizer.tokenize("a b").ids
    assert {tokenizer.decode(form) for form in (list(ids), iter(ids.tolist()), ids.astype(np.uint64))} == {"a b"}
    with pytest.raises(TokvizError, match="ID -1 does not exist"):
        tokenizer.decode([5, -1, 10**12])
