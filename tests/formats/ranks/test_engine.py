import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from tests.support import OPENAI_ENCODINGS, assert_tokens_spell_the_text, hard_text
from tokviz import TokvizError
from tokviz.core.counter import About
from tokviz.core.replay.model import Method
from tokviz.core.vocabulary import Kind
from tokviz.formats.patterns import GPT2_PATTERN
from tokviz.formats.ranks.engine import RankTokenizer

BYTES = {bytes([byte]): byte for byte in range(256)}
ONE_OF_EACH_PATTERN = ["r50k_base", "cl100k_base", "o200k_base"]


def reference(name):
    # tiktoken builds gpt2 from two other files on OpenAI's host; its ranks and pattern are r50k_base's.
    return tiktoken.get_encoding("r50k_base" if name == "gpt2" else name)


@pytest.mark.parametrize("name", OPENAI_ENCODINGS)
def test_ids_are_tiktokens(load, name):
    tokenizer, expected = load(name), reference(name)

    @given(hard_text, st.booleans())
    def check(text, parse_special):
        ids = expected.encode(text, allowed_special="all") if parse_special else expected.encode_ordinary(text)
        assert tokenizer.tokenize(text, parse_special=parse_special).ids.tolist() == ids

    check()


@pytest.mark.parametrize(("name", "count"), [("cl100k_base", 13), ("o200k_base", 2)])
def test_assamese(load, name, count):
    assert load(name).count("অসমী\u09af\u09bcা") == count


def test_gaps_in_the_ids(load):
    vocabulary = load("cl100k_base").vocabulary
    assert (len(vocabulary), vocabulary.id_limit) == (100_261, 100_277)
    assert (vocabulary[100_257].text, vocabulary[100_257].kind) == ("<|endoftext|>", Kind.SPECIAL)
    with pytest.raises(TokvizError, match="ID 100256 does not exist"):
        load("cl100k_base").decode([100_256])


def test_a_million_spaces(load):
    """tiktoken's own regex overflows here. GPT-2 has no token for two spaces, so the answer is known."""
    text = "a" + " " * 1_000_000 + "b<|endoftext|>"
    with pytest.raises(BaseException, match=r"(?i)stack|backtrack"):
        reference("r50k_base").encode(text, allowed_special="all")
    assert load("r50k_base").tokenize(text).ids.tolist() == [64, *[220] * 999_999, 275, 50256]


def test_a_million_spaces_merge_as_fewer_do(load):
    """128 spaces are the longest entry, so each further 128 add one such token."""
    fewer = reference("o200k_base").encode(" " * (1_000_000 - 128 * 7_800) + "b")
    result = load("o200k_base").tokenize(" " * 1_000_000 + "b")
    assert result.ids.tolist() == [fewer[0]] * 7_800 + fewer
    assert result.ends[-1] == 1_000_001


@pytest.mark.parametrize("name", ONE_OF_EACH_PATTERN)
@given(text=hard_text)
def test_the_fallback_splits_as_tiktoken_does(load, name, text):
    tokenizer = load(name)
    ids = tokenizer._encode_word_by_word(tokenizer.words(text, True))
    assert ids.tolist() == reference(name).encode(text, allowed_special="all")


def test_a_word_in_the_table_is_taken_whole():
    tokenizer = RankTokenizer(About("tiny", "tiny"), BYTES | {b"abc": 256}, GPT2_PATTERN, {})
    assert tokenizer.tokenize("abc abc").ids.tolist() == [256, *b" abc"]
    whole, merged = tokenizer.replay("abc abc")
    assert (whole.method, whole.alternative.ids, merged.method) == (Method.WHOLE, list(b"abc"), Method.MERGES)


def test_text_that_the_pattern_misses_is_reported_as_dropped():
    result = RankTokenizer(About("tiny", "tiny"), BYTES, r"\p{L}", {}).tokenize("a1b")
    assert [(token.id, token.start, token.end) for token in result] == [(97, 0, 1), (98, 2, 3)]
    assert result.dropped.tolist() == [1]


def test_a_special_token_may_be_spelled_like_an_entry():
    tokenizer = RankTokenizer(About("tiny", "tiny"), BYTES | {b"ab": 257}, GPT2_PATTERN, {"ab": 256})
    assert_tokens_spell_the_text(tokenizer.tokenize("ab"))
    assert [word.ids for word in tokenizer.replay("ab")] == [[256]]
    assert [word.ids for word in tokenizer.replay("ab", parse_special=False)] == [[257]]
