import json
from itertools import pairwise

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from tests.support import EMOJI, WORDS, hub_file, pieces_after_steps
from tokviz.core.alphabet import Spelling
from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.replay.bpe import Fallback, ScoreBpe
from tokviz.core.replay.first_merges import FirstMerges
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.formats.hf.engine import JsonEngine
from tokviz.formats.hf.tokenizer import JsonTokenizer
from tokviz.formats.patterns import GPT2_PATTERN

TEXT = " ".join([*WORDS, *EMOJI, "The students learned how tokenizers work.\n\n    aaaaaaa bananas"])
PIECES = ["aa", "ab", "ba", "bb", "aaa", "aab", "aba", "abb", "bab", "abab", "aaaa", "baba"]
PAIRS = [(piece[:at], piece[at:]) for piece in PIECES for at in range(1, len(piece))]


def cut_ids(tokenizer, text, kept):
    first = FirstMerges(tokenizer.model)
    return [token_id for word in tokenizer.replay(text) for token_id in first.cut(word, kept).ids]


@pytest.mark.engine
def test_the_cut_equals_that_of_tokenizers_with_the_merge_list_cut(load):
    definition = json.loads(hub_file("openai-community/gpt2", "tokenizer.json").read_bytes())
    tokenizer, merges = load("openai-community/gpt2"), definition["model"]["merges"]
    for kept in (0, 1, 7, 100, 744, 9_744, 49_999, 50_000, 10**6):
        definition["model"]["merges"] = merges[:kept]
        assert cut_ids(tokenizer, TEXT, kept) == JsonEngine(definition).encode(TEXT).tolist(), kept


@pytest.mark.engine
@given(st.text("ab", min_size=1, max_size=12), st.permutations(PAIRS), st.integers(0, len(PAIRS)), st.booleans())
def test_so_does_it_for_any_order_of_merges(word, pairs, kept, takes_whole_words):
    """Here a merge may come before those that make its parts, and several may make one entry."""
    ids = {piece: token_id for token_id, piece in enumerate(["a", "b", *PIECES])}
    pairs = [list(pair) for pair in pairs if set(pair) <= ids.keys()]

    def definition(merges):
        made = {"a", "b", *map("".join, merges)}
        # An entry that only serves as a part must stay, or the library refuses the file. It gets no use as a word.
        vocab = {piece: at for piece, at in ids.items() if piece in made or piece != word or not takes_whole_words}
        usable = [pair for pair in merges if set(pair) <= vocab.keys()]
        model = {"type": "BPE", "vocab": vocab, "merges": usable, "ignore_merges": takes_whole_words}
        return {"version": "1.0", "added_tokens": [], "model": model}

    tokenizer = JsonTokenizer(About("tiny", ""), definition(pairs))
    assert cut_ids(tokenizer, word, kept) == JsonEngine(definition(pairs[:kept])).encode(word).tolist()


def test_a_rank_file_is_cut_as_tiktoken_does_with_fewer_ranks(load):
    tokenizer = load("r50k_base")
    for kept in (0, 744, 9_744):
        ranks = {piece: rank for rank, piece in enumerate(tokenizer.vocabulary.pieces[: 256 + kept])}
        encoding = tiktoken.Encoding("cut", pat_str=GPT2_PATTERN, mergeable_ranks=ranks, special_tokens={})
        assert cut_ids(tokenizer, TEXT, kept) == encoding.encode(TEXT)
        order = FirstMerges(tokenizer.model).order
        assert (order.entries(kept), order.kept_for(256 + kept)) == (256 + kept, kept)


def test_pieces_with_equal_scores_are_kept_only_together():
    stored, scores = ["a", "b", "c", "ab", "bc", "ca"], [0, 0, 0, -1, -2, -2]
    model = ScoreBpe(Vocabulary.from_stored(stored, [Kind.NORMAL] * 6, Spelling(), scores), Fallback())
    first, word = FirstMerges(model), model.explain("abcabcca")
    assert [len(first.cut(word, kept).ids) for kept in range(4)] == [8, 6, 6, 5]
    assert [first.order.entries(kept) for kept in range(4)] == [3, 4, 4, 6]


def test_the_curve_has_the_count_of_every_cut(load):
    tokenizer = load("deepseek-v4")
    first, words = FirstMerges(tokenizer.model), tokenizer.replay("The students 你好 bananas<think>")
    curve = first.curve(words)
    assert (curve[0], curve[-1][1]) == ((0, 28), sum(len(word.ids) for word in words))
    for (_start, before), (kept, tokens) in pairwise(curve):
        assert [sum(len(first.cut(word, each).ids) for word in words) for each in (kept - 1, kept)] == [before, tokens]
        cut = first.cut(words[1], kept)
        assert pieces_after_steps(cut) == [tokenizer.vocabulary.pieces[token_id] for token_id in cut.ids]


@pytest.mark.engine
def test_a_model_with_no_merges_is_refused(load):
    with pytest.raises(TokvizError, match="no merges"):
        FirstMerges(load("google-bert/bert-base-uncased").model)
